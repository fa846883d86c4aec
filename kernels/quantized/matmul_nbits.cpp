// onnxruntime's MatMulNBits: Y = A * transpose((B - zero_points) * scales) + bias.
//
// B has a row of packed levels for each column of Y, with a scale and a zero point for each block of the row.
// `accuracy_level` allows a runtime to round A; it is computed as it is here.
#include <bit>

#include "kernels/extensions/schemaless.h"
#include "kernels/operands.h"
#include "kernels/quantized/family.h"
#include "kernels/quantized/operands.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

enum Input { activations, weights, scales, zero_points, block_indices, bias };

struct Layout {
  int64_t depth;
  int64_t columns;
  int64_t bits;
  int64_t block_size;

  int64_t blocks() const { return ceil_div(depth, block_size); }
  int64_t padded_depth() const { return checked_multiply(blocks(), block_size); }
  // The bytes that hold this many levels.
  int64_t bytes_of(int64_t count) const { return ceil_div(count, 8 / bits); }
};

Layout layout_of(const Node& node) {
  const Layout layout{node.get<int64_t>("K"), node.get<int64_t>("N"), node.get<int64_t>("bits", 4),
                      node.get<int64_t>("block_size")};
  require(layout.depth >= 0 && layout.columns >= 0, "K and N must not be negative");
  require(layout.bits == 2 || layout.bits == 4 || layout.bits == 8, "bits is ", layout.bits,
          ", but must be 2, 4 or 8");
  require(layout.block_size >= 16 && std::has_single_bit(static_cast<uint64_t>(layout.block_size)),
          "block_size is ", layout.block_size, ", but must be a power of two, 16 or more");
  return layout;
}

// Quantizers have written these inputs both flat and with an axis for the columns.
void check_size(const ShapeCall& call, Input input, const Dim& size) {
  if (!call.has_input(input)) return;
  unify(product(call.shape(input)), size, "input ", int{input}, " must have ", size, " elements, but is ",
        call.type(input));
}

void check_parameters(const ShapeCall& call, const Layout& layout) {
  const Dim columns = layout.columns;
  check_size(call, weights, columns * layout.bytes_of(layout.padded_depth()));
  check_size(call, scales, columns * layout.blocks());
  if (call.has_input(zero_points) && call.element_type(zero_points) == ElementType::uint8) {
    check_size(call, zero_points, columns * layout.bytes_of(layout.blocks()));
  } else if (call.has_input(zero_points) && call.element_type(zero_points) != ElementType::undefined) {
    check_floats(call, {activations, zero_points});
    check_size(call, zero_points, columns * layout.blocks());
  }
  if (call.has_input(block_indices) && differ(product(call.shape(block_indices)), layout.padded_depth()))
    check_size(call, block_indices, layout.depth);
}

void matmul_nbits_shape(ShapeCall& call) {
  check_arity(call.node(), {.required = {activations, weights, scales}, .most_inputs = bias + 1});
  const Layout layout = layout_of(call.node());
  check_floats(call, {activations, scales, bias});
  check_element_type(call, weights, ElementType::uint8);
  check_element_type(call, block_indices, ElementType::int32);
  check_size(call, bias, layout.columns);
  // An empty B stands for a weight of zeros, and then its parameters are not read.
  if (differ(product(call.shape(weights)), 0)) check_parameters(call, layout);
  Dims shape = call.shape(activations);
  require(!shape.empty() && !differ(shape.back(), layout.depth), "K is ", layout.depth,
          ", but A has the shape ", shape);
  shape.back() = layout.columns;
  call.set_shape(0, std::move(shape));
}

// The lowest bits of a byte come first.
template <int Bits, class T>
void unpack(std::span<const uint8_t> bytes, T* levels) {
  constexpr int per_byte = 8 / Bits;
  const uint8_t* const packed = bytes.data();
  const int64_t count = std::ssize(bytes);
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < per_byte; ++j)
      levels[i * per_byte + j] = static_cast<T>(packed[i] >> j * Bits & ((1 << Bits) - 1));
  }
}

// Writes whole bytes' worth of levels.
template <class T>
void unpack_row(const Layout& layout, const Tensor& packed, int64_t row, T* levels) {
  const int64_t width = packed.size() / layout.columns;
  const std::span<const uint8_t> bytes = packed.values<uint8_t>().subspan(row * width, width);
  (layout.bits == 2 ? unpack<2, T> : layout.bits == 4 ? unpack<4, T> : unpack<8, T>)(bytes, levels);
}

// `zeros` has room for whole bytes' worth of them.
template <class T>
void read_zero_points(const KernelCall& call, const Layout& layout, int64_t column, std::span<T> zeros) {
  const Tensor given = optional_input(call, zero_points);
  if (!given) {
    std::ranges::fill(zeros, 1 << (layout.bits - 1));
  } else if (given.type() == ElementType::uint8) {
    unpack_row(layout, given, column, zeros.data());
  } else {
    std::ranges::copy(given.values<T>().subspan(column * layout.blocks(), layout.blocks()), zeros.begin());
  }
}

// The weights of one column of Y. `row` has the padded depth.
template <class T>
void dequantize_row(const KernelCall& call, const Layout& layout, int64_t column, std::span<T> zeros,
                    T* row) {
  const int64_t blocks = layout.blocks();
  const T* const factors = &call.input(scales).values<T>()[column * blocks];
  read_zero_points(call, layout, column, zeros);
  unpack_row(layout, call.input(weights), column, row);
  if (call.has_input(block_indices)) {
    for (const int32_t block : call.input(block_indices).values<int32_t>().first(layout.depth)) {
      require(block >= 0 && block < blocks, "g_idx holds ", block, ", but there are ", blocks, " blocks");
      *row = (*row - zeros[block]) * factors[block];
      ++row;
    }
    return;
  }
  const int64_t size = layout.block_size;
  for (int64_t block = 0; block < blocks; ++block, row += size) {
    const T zero = zeros[block];
    const T factor = factors[block];
#pragma omp simd
    for (int64_t i = 0; i < size; ++i) row[i] = (row[i] - zero) * factor;
  }
}

// The weights are spelled out a panel at a time, since as floats they take up to 16 times the memory.
template <class T>
void multiply_by_panels(const KernelCall& call, const Layout& layout, Tensor& y) {
  constexpr int64_t panel_columns = 256;
  const int64_t stride = layout.padded_depth();
  Tensor panel = call.temporary(y.type(), {std::min(panel_columns, layout.columns), stride});
  T* const rows = panel.writable<T>().data();
  for (int64_t first = 0; first < layout.columns; first += panel_columns) {
    const int64_t count = std::min(panel_columns, layout.columns - first);
    call.team().parallel_for(stride > 0 ? count : 0, stride, [&](int64_t begin, int64_t end) {
      std::vector<T> zeros(layout.bytes_of(layout.blocks()) * (8 / layout.bits));
      for (int64_t i = begin; i < end; ++i)
        dequantize_row<T>(call, layout, first + i, zeros, rows + i * stride);
    });
    call.build().loops<T>().products.multiply(
        {.rows = y.size() / layout.columns,
         .columns = count,
         .depth = layout.depth,
         .a = {call.input(activations).values<T>().data(), layout.depth, 1},
         .b = {rows, 1, stride},
         .c = &y.writable<T>()[first],
         .c_row_stride = layout.columns,
         .epilogue = {.column_bias = call.has_input(bias) ? &call.input(bias).values<T>()[first] : nullptr}},
        call.team());
  }
}

void matmul_nbits(KernelCall& call) {
  if (call.node().flag("weight_prepacked")) unsupported("its weight is packed for a graphics processor");
  Layout layout = layout_of(call.node());
  if (call.input(weights).size() == 0) layout.depth = 0;
  Tensor& y = call.output(0);
  dispatch(floats, y.type(), [&]<class T>() { multiply_by_panels<T>(call, layout, y); });
}

Dim work(const ShapeCall& call) { return product(call.output_shape(0)) * call.shape(activations).back(); }

}  // namespace

Operators matmul_nbits_operators() {
  return in_microsoft_domain(
      {{.name = "MatMulNBits", .shape = matmul_nbits_shape, .kernel = matmul_nbits, .multiply_adds = work}});
}

}  // namespace onnxhone
