#include "kernels/reduction/axes.h"

#include "kernels/operands.h"

namespace onnxhone {
namespace {

// ONNX does not forbid naming an axis twice, and onnxruntime reduces it once.
Ints resolve_reduced_axes(const Node& node, Ints axes, int64_t rank) {
  if (axes.empty() && !node.flag("noop_with_empty_axes")) return count_up(rank);
  for (int64_t& axis : axes) axis = resolve_axis(axis, rank);
  std::ranges::sort(axes);
  axes.erase(std::ranges::unique(axes).begin(), axes.end());
  return axes;
}

}  // namespace

std::optional<Ints> reduced_axes(const ShapeCall& call) {
  const std::optional<Dims> elements = call.has("axes") ? call.elements("axes") : Dims{};
  const std::optional<Ints> given = elements ? to_constants(*elements) : std::nullopt;
  if (!given || !call.type(0).shape) return std::nullopt;
  return resolve_reduced_axes(call.node(), *given, call.rank(0));
}

std::optional<Ints> reduced_axes(const Node& node) {
  const std::vector<const Fact*> inputs = input_facts(node);
  return reduced_axes(ShapeCall(node, inputs));
}

Ints reduced_axes(const KernelCall& call) {
  return resolve_reduced_axes(call.node(), call.ints("axes").value_or(Ints{}), call.input(0).rank());
}

Dims reduced_shape(std::span<const Dim> shape, std::span<const int64_t> axes, bool keep_axes) {
  Dims reduced;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      reduced.push_back(shape[axis]);
    } else if (keep_axes) {
      reduced.emplace_back(1);
    }
  }
  return reduced;
}

void same_shape_along_axis(ShapeCall& call) {
  resolve_axis(call.node().get<int64_t>("axis"), call.rank(0));
  same_shape(call);
}

AxisSplit rows_from(std::span<const int64_t> shape, int64_t axis) {
  const auto [outer, size, inner] = split_at(shape, axis);
  return {outer, size * inner, 1};
}

AxisSplit softmax_lines(const KernelCall& call) {
  const Shape& shape = call.input(0).shape();
  const int64_t axis = call.node().get<int64_t>("axis");
  return call.opset() < 13 ? rows_from(shape, axis) : split_at(shape, axis);
}

}  // namespace onnxhone
