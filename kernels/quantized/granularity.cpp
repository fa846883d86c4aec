#include "kernels/quantized/granularity.h"

#include "kernels/quantized/operands.h"

namespace onnxhone {
namespace {

int64_t axis_of(const Node& node, int64_t rank) { return resolve_axis(node.get<int64_t>("axis", 1), rank); }

bool may_be_equal(const Dims& a, const Dims& b) {
  return std::ranges::equal(a, b, [](const Dim& x, const Dim& y) { return !differ(x, y); });
}

}  // namespace

void check_granularity(const ShapeCall& call) {
  const Dims& data = call.shape(0);
  const Dims& scale = call.shape(1);
  if (call.has_input(2)) {
    const Dims& zero = call.shape(2);
    require(may_be_equal(scale, zero) || (may_be_single(scale) && may_be_single(zero)),
            "the zero point must have the shape of the scale, ", scale, ", not ", zero);
  }
  const auto block_size = call.node().get<int64_t>("block_size", 0);
  require(block_size >= 0, "block_size must not be negative, but is ", block_size);
  if (may_be_single(scale)) return;

  const int64_t axis = axis_of(call.node(), std::ssize(data));
  Dims expected{data[axis]};
  if (block_size > 0) {
    expected = data;
    expected[axis] = ceil_div(data[axis], Dim(block_size));
  }
  require(may_be_equal(scale, expected), "the scale must be a scalar or have the shape ", expected, ", not ",
          scale);
}

Granularity::Granularity(const Node& node, const Shape& data, const Shape& scale)
    : split_{1, 1, element_count(data)} {
  if (element_count(scale) == 1) return;
  split_ = split_at(data, axis_of(node, std::ssize(data)));
  block_size_ = node.get<int64_t>("block_size", 0);
}

Granularity::Run Granularity::run_from(int64_t element) const {
  const auto [outer, size, inner] = split_;
  const int64_t row = element / inner;
  const int64_t column = element % inner;
  const int64_t index = row % size;
  if (block_size_ == 0)
    return inner == 1 ? Run{size - index, index, false} : Run{inner - column, index, true};

  const int64_t block = row / size * ceil_div(size, block_size_) + index / block_size_;
  if (inner > 1) return {inner - column, block * inner + column, false};
  return {std::min(block_size_ - index % block_size_, size - index), block, true};
}

}  // namespace onnxhone
