// Optional, OptionalHasElement and OptionalGetElement. In a run, an optional is its content, or nothing.
#include "kernels/containers/contents.h"
#include "kernels/containers/family.h"

namespace onnxhone {
namespace {

const Type& stated_content(const Node& node) {
  const auto* stated = node.find<Attribute::Verbatim>("type");
  require(stated != nullptr, R"(it needs an input or the attribute "type")");
  return stated->type;
}

void optional_shape(ShapeCall& call) {
  call.set_type(0,
                Type::optional(present_type(call.has_input(0) ? call.type(0) : stated_content(call.node()))));
}

void optional_kernel(KernelCall& call) { call.set_output(0, call.has_input(0) ? call.datum(0) : Datum()); }

void has_element_shape(ShapeCall& call) { call.set_shape(0, Dims{}); }

void has_element_kernel(KernelCall& call) {
  call.set_output(0, Tensor::scalar(call.has_input(0) && !call.datum(0).is_nothing()));
}

std::optional<Dims> has_element_elements(const ShapeCall& call) {
  const Type::Kind kind = call.type(0).kind;
  return kind == Type::Kind::tensor || kind == Type::Kind::sequence ? std::optional(Dims{1}) : std::nullopt;
}

void get_element_shape(ShapeCall& call) { call.set_type(0, present_type(call.type(0))); }

void get_element_kernel(KernelCall& call) {
  require(!call.datum(0).is_nothing(), "the optional is empty");
  call.set_output(0, call.datum(0));
}

}  // namespace

Operators optional_operators() {
  return {
      {"Optional", optional_shape, optional_kernel, Trait::self_typed},
      {"OptionalHasElement", has_element_shape, has_element_kernel,
       Trait::self_typed | Trait::ignores_elements, has_element_elements},
      {"OptionalGetElement", get_element_shape, get_element_kernel, Trait::self_typed},
  };
}

}  // namespace onnxhone
