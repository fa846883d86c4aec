// Einsum, as a series of batched matrix products. Diagonals and transposes are views, which are copied only
// where a product cannot read them as they lie.
#include <algorithm>
#include <utility>

#include "ir/convert.h"
#include "kernels/linear/einsum_equation.h"
#include "kernels/linear/family.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/math/broadcast.h"
#include "kernels/movement/copy.h"

namespace onnxhone {
namespace {

Labels among(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](int64_t label) { return !has_label(others, label); });
  return labels;
}

Labels without(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](int64_t label) { return has_label(others, label); });
  return labels;
}

Labels chained(std::initializer_list<Labels> lists) {
  Labels all;
  for (const Labels& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

// A view with one axis per label. It has no axis of size 1, so nothing is left to broadcast.
struct Operand {
  Tensor tensor;
  Labels labels;
  View view;

  // The axes with these labels, in this order.
  View axes(const Labels& order) const {
    Ints positions;
    for (const int64_t label : order) positions.push_back(std::ranges::find(labels, label) - labels.begin());
    return view.permuted(positions);
  }
  int64_t volume(const Labels& part) const { return element_count(axes(part).shape); }
};

Operand operand_of(const Tensor& tensor, const Labels& labels) {
  Operand operand{tensor};
  const Ints strides = strides_of(tensor.shape());
  for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.dim(axis) == 1) continue;
    const size_t place = std::ranges::find(operand.labels, labels[axis]) - operand.labels.begin();
    if (place == operand.labels.size()) {
      operand.labels.push_back(labels[axis]);
      operand.view.shape.push_back(tensor.dim(axis));
      operand.view.strides.push_back(0);
    }
    operand.view.strides[place] += strides[axis];
  }
  return operand;
}

// [batch, rows, columns], or [batch, columns, rows] if that saves a copy.
struct Matrices {
  Tensor tensor;
  bool transposed;
};

Matrices matrices_of(const KernelCall& call, const Operand& operand, const Labels& batch, Labels rows,
                     Labels columns) {
  const bool transposed =
      !rows.empty() && !columns.empty() && operand.axes(chained({batch, columns, rows})).is_contiguous();
  if (transposed) std::swap(rows, columns);
  const Tensor elements = extracted(call, operand.tensor, operand.axes(chained({batch, rows, columns})));
  return {elements.reshaped({operand.volume(batch), operand.volume(rows), operand.volume(columns)}),
          transposed};
}

// A product that sums nothing. As matrices, its operands might be millions of single elements.
void multiply_elements(const KernelCall& call, const Tensor& a, const Tensor& b, Tensor& result) {
  dispatch(numbers, result.type(), [&]<class T>() {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    for_each_run({&a, &b}, result, 3 * sizeof(T), call.team(), [](const BroadcastRun& run) {
      const auto* x = static_cast<const T*>(run.operands[0]);
      const auto* y = static_cast<const T*>(run.operands[1]);
      for (int64_t i = 0; i < run.count; ++i)
        static_cast<T*>(run.result)[i] = static_cast<Wrapping>(x[i]) * static_cast<Wrapping>(y[i]);
    });
  });
}

// Sums over the labels that the two share, other than those in `kept`.
Operand contract(const KernelCall& call, const Operand& a, const Operand& b, const Labels& kept) {
  // The larger operand sets the order, so that it is the less likely to be copied.
  const Labels shared =
      a.tensor.size() >= b.tensor.size() ? among(a.labels, b.labels) : among(b.labels, a.labels);
  const Labels batch = among(shared, kept);
  const Labels depth = without(shared, kept);
  const Labels rows = without(a.labels, shared);
  const Labels columns = without(b.labels, shared);
  const Matrices left = matrices_of(call, a, batch, rows, depth);
  const Matrices right = matrices_of(call, b, batch, depth, columns);
  Tensor result = call.temporary(a.tensor.type(), {a.volume(batch), a.volume(rows), b.volume(columns)});
  if (depth.empty()) {
    multiply_elements(call, left.tensor, right.tensor, result);
  } else {
    multiply_into(call, {left.tensor, right.tensor, left.transposed, right.transposed}, result);
  }
  const Shape shape = chained({a.axes(batch).shape, a.axes(rows).shape, b.axes(columns).shape});
  return {std::move(result), chained({batch, rows, columns}), View::whole(shape)};
}

// Sums over all other labels, by a product with ones.
Operand reduced_to(const KernelCall& call, const Operand& operand, const Labels& kept) {
  const Labels summed = without(operand.labels, kept);
  if (summed.empty()) return operand;
  const Tensor one = converted(Tensor::scalar<float>(1), operand.tensor.type());
  return contract(call, operand, operand_of(expanded(call, one, operand.axes(summed).shape), summed), kept);
}

// Whether the output has the labels that are b's alone before those that are a's alone.
bool comes_first(const Operand& b, const Operand& a, const Labels& output) {
  const auto position = [&](const Labels& own) { return std::ranges::find_first_of(output, own); };
  return position(without(b.labels, a.labels)) < position(without(a.labels, b.labels));
}

Equation equation_of(const ShapeCall& call) {
  std::vector<Dims> shapes;
  for (int i = 0; i < call.input_count(); ++i) shapes.push_back(call.shape(i));
  return read_equation(call.node().get<std::string>("equation"), shapes);
}

void einsum_shape(ShapeCall& call) {
  const Equation equation = equation_of(call);
  call.set_shape(0, equation.shape_of(equation.output));
}

void einsum(KernelCall& call) {
  std::vector<Dims> shapes;
  for (int i = 0; i < call.input_count(); ++i) shapes.push_back(to_dims(call.input(i).shape()));
  const Equation equation = read_equation(call.node().get<std::string>("equation"), shapes);
  if (std::ranges::count(equation.sizes, Dim(0)) > 0) {
    std::ranges::fill(call.output(0).writable_bytes(), std::byte{0});
    return;
  }

  std::vector<Operand> operands;
  for (int i = 0; i < call.input_count(); ++i)
    operands.push_back(operand_of(call.input(i), equation.inputs[i]));
  for (const Contraction& step : contraction_order(equation)) {
    Operand a = std::exchange(operands[step.left], {});
    Operand b = std::exchange(operands[step.right], {});
    a = reduced_to(call, a, chained({step.kept, b.labels}));
    b = reduced_to(call, b, chained({step.kept, a.labels}));
    if (comes_first(b, a, equation.output)) std::swap(a, b);
    operands.push_back(contract(call, a, b, step.kept));
  }
  const Operand last = reduced_to(call, operands.back(), equation.output);
  const Tensor result = extracted(call, last.tensor, last.axes(among(equation.output, last.labels)));
  call.set_output(0, result.reshaped(call.output_shape(0)));
}

Dim einsum_work(const ShapeCall& call) {
  const Equation equation = equation_of(call);
  Dim work = 0;
  for (const Contraction& step : contraction_order(equation))
    work = work + product(equation.shape_of(chained({step.kept, step.summed})));
  return work;
}

}  // namespace

Operators einsum_operators() {
  return {{.name = "Einsum", .shape = einsum_shape, .kernel = einsum, .multiply_adds = einsum_work}};
}

}  // namespace onnxhone
