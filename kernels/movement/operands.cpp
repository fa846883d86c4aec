#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

Dims of_length(Dims elements, std::string_view parameter, size_t count) {
  require(elements.size() == count, "\"", parameter, "\" must have ", count, " elements, not ",
          elements.size());
  return elements;
}

}  // namespace

Dims listed(const ShapeCall& call, std::string_view parameter, size_t count) {
  return of_length(call.elements(parameter).value_or(unknown_sizes(count)), parameter, count);
}

Dims listed(const KernelCall& call, std::string_view parameter, size_t count) {
  return of_length(to_dims(call.ints(parameter).value()), parameter, count);
}

std::optional<Ints> listed_axes(const ShapeCall& call, int64_t default_count) {
  const std::optional<Ints> axes = call.has("axes") ? call.ints("axes") : count_up(default_count);
  return axes ? std::optional(resolve_axes(*axes, call.rank(0))) : std::nullopt;
}

std::optional<Ints> listed_axes(const KernelCall& call, int64_t default_count) {
  return resolve_axes(call.ints("axes").value_or(count_up(default_count)), call.input(0).rank());
}

void check_nonnegative(const Dims& sizes, std::string_view what) {
  for (const Dim& size : sizes) require(!below(size, 0), what, " ", sizes, " must not be negative");
}

int64_t axis_of(const Node& node, int64_t rank) { return resolve_axis(node.get<int64_t>("axis", 0), rank); }

}  // namespace onnxhone
