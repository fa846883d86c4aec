#include "kernels/linear/matrix_product.h"

#include <utility>

#include "kernels/linear/tail.h"
#include "kernels/shape_call.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

// A stack of matrices, as one operand of a product.
struct Stack {
  Shape batch;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
};

Stack stack_of(Shape shape, bool transposed) {
  const int64_t rows = shape.end()[-2];
  const int64_t columns = shape.back();
  shape.resize(shape.size() - 2);
  return transposed ? Stack{std::move(shape), columns, rows, 1, columns}
                    : Stack{std::move(shape), rows, columns, columns, 1};
}

struct Layout {
  Stack a;
  Stack b;
  std::vector<tuned::BatchOffsets> batch;
};

std::vector<tuned::BatchOffsets> batch_offsets(const Stack& a, const Stack& b) {
  const Shape shape = *to_constants(broadcast_shapes(to_dims(a.batch), to_dims(b.batch)));
  const Ints a_strides = broadcast_strides(a.batch, shape);
  const Ints b_strides = broadcast_strides(b.batch, shape);
  std::vector<tuned::BatchOffsets> batch;
  Ints index(shape.size());
  do {
    tuned::BatchOffsets offsets{.c = std::ssize(batch) * a.rows * b.columns};
    for (size_t axis = 0; axis < index.size(); ++axis) {
      offsets.a += index[axis] * a_strides[axis] * a.rows * a.columns;
      offsets.b += index[axis] * b_strides[axis] * b.rows * b.columns;
    }
    batch.push_back(offsets);
  } while (next_index(index, shape));
  return batch;
}

Layout layout_of(const MatrixProduct& product) {
  const Tensor& a = product.a;
  const Tensor& b = product.b;
  Layout layout{a.rank() == 1 ? stack_of({1, a.size()}, false) : stack_of(a.shape(), product.transpose_a),
                b.rank() == 1 ? stack_of({b.size(), 1}, false) : stack_of(b.shape(), product.transpose_b)};
  // Matrices that share one b are one tall matrix.
  if (element_count(layout.b.batch) == 1 && !product.transpose_a) {
    layout.a.rows *= element_count(layout.a.batch);
    layout.batch.emplace_back();
  } else {
    layout.batch = batch_offsets(layout.a, layout.b);
  }
  return layout;
}

Shape result_shape(const MatrixProduct& product) {
  const auto dims_of = [](const Tensor& tensor, bool transposed) {
    Dims dims = to_dims(tensor.shape());
    if (transposed && dims.size() >= 2) std::swap(dims.end()[-2], dims.back());
    return dims;
  };
  return *to_constants(
      matrix_product_shape(dims_of(product.a, product.transpose_a), dims_of(product.b, product.transpose_b)));
}

Tensor full_addend(const KernelCall& call, const MatrixProduct& product) {
  const Tensor& addend = product.addend;
  const Shape shape = result_shape(product);
  if (addend.size() == element_count(shape)) return addend;
  Tensor full = call.temporary(addend.type(), shape);
  call.build().moves.copy({shape, addend.bytes().data(), broadcast_strides(addend.shape(), shape),
                           full.writable_bytes().data(), strides_of(shape), byte_size(addend.type())},
                          call.team());
  return full;
}

// Null where b would be read no faster for it, or would not be read again.
template <class T>
const T* packed_weight(const KernelCall& call, int input, const tuned::Product<T>& product) {
  const tuned::ProductLoops<T>& loops = call.build().loops<T>().products;
  if (product.b.row_stride == 1 && product.rows <= tuned::few_vectors) return nullptr;
  const auto* packed = call.cached<Tensor>(input, [&] {
    Tensor panels(element_type_of<T>(), {loops.packed_size(product.depth, product.columns)});
    loops.pack(product.b, product.depth, product.columns, panels.writable<T>().data(), call.team());
    return panels;
  });
  return packed ? packed->template values<T>().data() : nullptr;
}

template <class T>
void multiply_floats(const KernelCall& call, const MatrixProduct& operands, T* result) {
  const auto [a, b, batch] = layout_of(operands);
  tuned::Product<T> product{.rows = a.rows,
                            .columns = b.columns,
                            .depth = a.columns,
                            .a = {stored_elements<T>(operands.a), a.row_stride, a.column_stride},
                            .b = {stored_elements<T>(operands.b), b.row_stride, b.column_stride},
                            .c = result,
                            .c_row_stride = b.columns,
                            .epilogue = {.scale = static_cast<T>(operands.scale)},
                            .batch = batch};
  if (operands.b_input && element_count(b.batch) == 1)
    product.packed_b = packed_weight(call, *operands.b_input, product);

  Tensor addend = operands.addend;
  if (addend && addend.size() == b.columns && (b.columns == 1 || addend.dim(-1) == b.columns)) {
    product.epilogue.column_bias = addend.values<T>().data();
  } else if (addend) {
    addend = full_addend(call, operands);
    product.epilogue.addend = addend.values<T>().data();
  }
  if (operands.is_result) take_tail(call, b.columns, product.epilogue);
  call.build().loops<T>().products.multiply(product, call.team());
}

// Unsigned arithmetic wraps, and gives the same bits as signed arithmetic would.
template <class T>
void multiply_integers(const KernelCall& call, const MatrixProduct& operands, std::span<T> result) {
  using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  const Layout layout = layout_of(operands);
  const Stack& a = layout.a;
  const Stack& b = layout.b;
  if (operands.addend) {
    std::ranges::copy(full_addend(call, operands).values<T>(), result.begin());
  } else {
    std::ranges::fill(result, 0);
  }
  const T* const a_values = operands.a.values<T>().data();
  const T* const b_values = operands.b.values<T>().data();
  call.team().parallel_for(result.size() / b.columns, b.rows * b.columns, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const tuned::BatchOffsets offsets = layout.batch[row / a.rows];
      const std::span<T> sums = result.subspan(row * b.columns, b.columns);
      for (int64_t k = 0; k < a.columns; ++k) {
        const Word factor = a_values[offsets.a + row % a.rows * a.row_stride + k * a.column_stride];
        const T* term = b_values + offsets.b + k * b.row_stride;
        for (size_t j = 0; j < sums.size(); ++j)
          sums[j] += factor * static_cast<Word>(term[j * b.column_stride]);
      }
    }
  });
}

}  // namespace

Dims matrix_product_shape(const Dims& a, const Dims& b) {
  require(!a.empty() && !b.empty(), "cannot multiply the shapes ", a, " and ", b, ": a scalar is no matrix");
  unify(a.back(), b.size() == 1 ? b[0] : b.end()[-2], "cannot multiply the shapes ", a, " and ", b,
        ": the inner sizes differ");
  const auto batch_of = [](const Dims& shape) {
    return std::span(shape).first(std::max<size_t>(shape.size(), 2) - 2);
  };
  Dims shape = broadcast_shapes(batch_of(a), batch_of(b));
  if (a.size() > 1) shape.push_back(a.end()[-2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

void multiply_into(const KernelCall& call, const MatrixProduct& product, Tensor& result) {
  if (result.size() == 0) return;
  dispatch(numbers, result.type(), [&]<class T>() {
    if constexpr (std::is_floating_point_v<T>) {
      multiply_floats(call, product, result.writable<T>().data());
    } else {
      multiply_integers(call, product, result.writable<T>());
    }
  });
}

Tensor multiply(const KernelCall& call, const MatrixProduct& product) {
  Tensor result = call.temporary(product.a.type(), result_shape(product));
  multiply_into(call, product, result);
  return result;
}

}  // namespace onnxhone
