// The operators that keep some elements and drop or clear the rest: Trilu, NonZero, Compress and Unique.
#include <bit>
#include <cmath>

#include "ir/convert.h"
#include "kernels/movement/copy.h"
#include "kernels/movement/family.h"
#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

void trilu_shape(ShapeCall& call) {
  require(call.rank(0) >= 2, "the input must have rank 2 or more, not ", call.rank(0));
  call.set_shape(0, call.shape(0));
}

// Keeps the elements with column - row >= k if upper, else those with column - row <= k.
void trilu_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const int64_t rows = x.dim(-2);
  const int64_t columns = x.dim(-1);
  const int64_t k = std::clamp(call.has_input(1) ? to_int(call.input(1)) : 0, -rows, columns);
  const bool upper = call.node().flag("upper");
  const View matrices = View::whole({x.size() / (rows * columns), rows, columns});
  Tensor& y = call.output(0);
  fill_view(call, Tensor::zeros(y.type(), {}), y, matrices);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t edge = std::clamp<int64_t>(row + k + !upper, 0, columns);
    const View kept = matrices.sliced(1, row, 1).sliced(2, upper ? edge : 0, upper ? columns - edge : edge);
    copy_view(call, x, kept, y, kept);
  }
}

// A complex tensor as pairs of floats, along a new last axis. Any other as it is.
Tensor real_parts(const Tensor& x) {
  if (x.type() != ElementType::complex64 && x.type() != ElementType::complex128) return x;
  Shape shape = x.shape();
  shape.push_back(2);
  const ElementType part = x.type() == ElementType::complex64 ? ElementType::float32 : ElementType::float64;
  return {part, std::move(shape), x.bytes().data(), x.owner()};
}

// The row-major positions of the elements that are not 0, false or the empty string.
Ints nonzero_positions(const Tensor& x) {
  Ints positions;
  if (x.type() == ElementType::string) {
    for (int64_t i = 0; const std::string& text : x.values<std::string>()) {
      if (!text.empty()) positions.push_back(i);
      ++i;
    }
    return positions;
  }
  const Tensor truths = converted(real_parts(x), ElementType::boolean);
  const std::span<const std::byte> flags = truths.bytes();
  const int64_t parts = truths.rank() == x.rank() ? 1 : 2;
  for (int64_t i = 0; i < x.size(); ++i) {
    if ((flags[i * parts] | flags[i * parts + parts - 1]) != std::byte{0}) positions.push_back(i);
  }
  return positions;
}

Dim nonzero_count(const ShapeCall& call, int input) {
  if (const Tensor* x = call.constant(input)) return std::ssize(nonzero_positions(*x));
  return product(call.shape(input)) == 0 ? 0 : Dim::unknown();
}

void non_zero_shape(ShapeCall& call) { call.set_shape(0, Dims{call.rank(0), nonzero_count(call, 0)}); }

void non_zero_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  Ints positions = nonzero_positions(x);
  auto out = call.output(0).writable<int64_t>().begin();
  for (const int64_t stride : strides_of(x.shape())) {
    for (int64_t& rest : positions) {
      *out++ = rest / stride;
      rest %= stride;
    }
  }
}

// Without an axis, Compress and Unique work on the flattened input.
bool flattens(const Node& node) { return !node.attribute("axis"); }

Dims shape_along_axis(const ShapeCall& call) {
  return flattens(call.node()) ? Dims{product(call.shape(0))} : call.shape(0);
}

Tensor input_along_axis(const KernelCall& call) {
  const Tensor& x = call.input(0);
  return flattens(call.node()) ? x.reshaped({x.size()}) : x;
}

void compress_shape(ShapeCall& call) {
  require(call.rank(1) == 1, "the condition must have rank 1, not ", call.rank(1));
  Dims shape = shape_along_axis(call);
  shape[axis_of(call.node(), std::ssize(shape))] = nonzero_count(call, 1);
  call.set_shape(0, std::move(shape));
}

void compress_kernel(KernelCall& call) {
  const Tensor x = input_along_axis(call);
  const int64_t axis = axis_of(call.node(), x.rank());
  const Ints positions = nonzero_positions(call.input(1));
  require(positions.back() < x.dim(axis), "the condition selects position ", positions.back(),
          " of an axis of size ", x.dim(axis));
  call.set_output(0, gathered(call, x, axis, positions));
}

// Integers in the order of the elements. All NaNs are one value, the largest, and -0 is 0.
Ints order_keys(const Tensor& x) {
  Ints keys;
  if (x.type() == ElementType::string) {
    const auto texts = x.values<std::string>();
    std::vector<std::string_view> sorted(texts.begin(), texts.end());
    std::ranges::sort(sorted);
    for (const std::string& text : texts)
      keys.push_back(std::ranges::lower_bound(sorted, text) - sorted.begin());
  } else if (is_float(x.type())) {
    for (const double value : to_doubles(x)) {
      const int64_t magnitude = std::bit_cast<int64_t>(std::abs(value));
      keys.push_back(std::isnan(value) ? INT64_MAX : value < 0 ? -magnitude : magnitude);
    }
  } else {
    keys = to_ints(x);
    for (int64_t& key : keys) key ^= x.type() == ElementType::uint64 ? INT64_MIN : 0;
  }
  return keys;
}

// For each slice of `x` along `axis`, the first one that is equal to it; and those first ones in their order.
struct Occurrences {
  Ints first_equal, ascending;
};

Occurrences find_occurrences(const KernelCall& call, const Tensor& x, int64_t axis) {
  const auto [outer, count, inner] = split_at(x.shape(), axis);
  const Ints keys =
      order_keys(real_parts(transposed(call, x.reshaped({outer, count, inner}), Ints{1, 0, 2})));
  const size_t length = count == 0 ? 0 : keys.size() / count;
  const auto precedes = [&](int64_t a, int64_t b) {
    return std::ranges::lexicographical_compare(std::span(keys).subspan(a * length, length),
                                                std::span(keys).subspan(b * length, length));
  };
  Ints order = count_up(count);
  std::ranges::stable_sort(order, precedes);
  Occurrences found{.first_equal = Ints(count)};
  for (const int64_t slice : order) {
    if (found.ascending.empty() || precedes(found.ascending.back(), slice)) found.ascending.push_back(slice);
    found.first_equal[slice] = found.ascending.back();
  }
  return found;
}

void unique_shape(ShapeCall& call) {
  Dims shape = shape_along_axis(call);
  Dim& size = shape[axis_of(call.node(), std::ssize(shape))];
  call.set_shape(2, Dims{size});
  if (!at_most(size, 1)) size = Dim::unknown();
  call.set_shape(0, shape);
  call.set_shape(1, Dims{size});
  call.set_shape(3, Dims{size});
}

// It sorts the slices along the axis, even empty ones.
Dim unique_work(const ShapeCall& call) {
  const Dims shape = shape_along_axis(call);
  return shape[axis_of(call.node(), std::ssize(shape))] * 3000 + product(shape) * 30;
}

void unique_kernel(KernelCall& call) {
  const Tensor x = input_along_axis(call);
  const int64_t axis = axis_of(call.node(), x.rank());
  auto [inverse, firsts] = find_occurrences(call, x, axis);
  if (!call.node().flag("sorted")) std::ranges::sort(firsts);
  Ints place_of(inverse.size());
  for (int64_t place = 0; const int64_t first : firsts) place_of[first] = place++;
  Ints counts(firsts.size());
  for (int64_t& entry : inverse) {
    entry = place_of[entry];
    ++counts[entry];
  }
  call.set_output(0, gathered(call, x, axis, firsts));
  if (call.has_output(1)) call.set_output(1, Tensor::list(firsts));
  if (call.has_output(2)) call.set_output(2, Tensor::list(inverse));
  if (call.has_output(3)) call.set_output(3, Tensor::list(counts));
}

}  // namespace

Operators select_operators() {
  return {
      {"Trilu", trilu_shape, trilu_kernel, Trait::handles_half},
      {"NonZero", non_zero_shape, non_zero_kernel, Trait::handles_half},
      {"Compress", compress_shape, compress_kernel, Trait::moves_first_input},
      {.name = "Unique",
       .shape = unique_shape,
       .kernel = unique_kernel,
       .traits = Trait::handles_half,
       .multiply_adds = unique_work},
  };
}

}  // namespace onnxhone
