// Constant, and the operators that read nothing but a shape: Shape and Size.
#include "ir/signature.h"
#include "kernels/generators/family.h"

namespace onnxhone {
namespace {

Tensor constant_value(const Node& node) {
  require(node.attributes.size() == 1, "it must have exactly one attribute, the value");
  return to_tensor(node.attributes.front());
}

void constant_shape(ShapeCall& call) { call.set_type(0, type_of(constant_value(call.node()))); }

void constant_kernel(KernelCall& call) { call.set_output(0, constant_value(call.node())); }

// The sizes from `start` to `end`, which count from the back if negative and are clamped to the rank.
template <class Size>
std::vector<Size> selected_sizes(const Node& node, const std::vector<Size>& shape) {
  const int64_t rank = std::ssize(shape);
  const auto clamped = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = clamped(node.get<int64_t>("start", 0));
  const int64_t end = clamped(node.get<int64_t>("end", rank));
  return {shape.begin() + start, shape.begin() + std::max(start, end)};
}

void shape_shape(ShapeCall& call) {
  const bool ranked = call.type(0).shape.has_value();
  call.set_shape(0, Dims{ranked ? std::ssize(selected_sizes(call.node(), call.shape(0))) : Dim::unknown()});
}

void shape_kernel(KernelCall& call) {
  call.set_output(0, Tensor::list(selected_sizes(call.node(), call.input(0).shape())));
}

std::optional<Dims> shape_elements(const ShapeCall& call) {
  return selected_sizes(call.node(), call.shape(0));
}

void size_shape(ShapeCall& call) { call.set_shape(0, Dims{}); }

void size_kernel(KernelCall& call) { call.set_output(0, Tensor::scalar(call.input(0).size())); }

std::optional<Dims> size_elements(const ShapeCall& call) {
  return call.type(0).shape ? std::optional(Dims{product(call.shape(0))}) : std::nullopt;
}

}  // namespace

Operators constant_operators() {
  constexpr Trait reads_shape = Trait::ignores_elements | Trait::any_rank;
  return {
      {"Constant", constant_shape, constant_kernel, Trait::handles_half},
      {"Shape", shape_shape, shape_kernel, reads_shape, shape_elements},
      {"Size", size_shape, size_kernel, reads_shape, size_elements},
  };
}

}  // namespace onnxhone
