#include "kernels/control/bodies.h"

#include "ir/convert.h"

namespace onnxhone {
namespace {

void check_single(const Type& type, ElementType element, std::string_view role) {
  require(!conflict(type, Type::tensor(element)) && !(type.shape && differ(product(*type.shape), 1)), role,
          " must be a single ", element, ", not ", type);
}

}  // namespace

void check_arity(const Node& node, std::string_view attribute, int inputs, int outputs) {
  const Graph& body = node.body(attribute);
  const int64_t has_inputs = std::ssize(body.required_inputs());
  require(has_inputs == inputs, "its ", attribute, " must have ", inputs, " inputs, not ", has_inputs);
  require(std::ssize(body.outputs()) == outputs, "its ", attribute, " must have ", outputs, " outputs, not ",
          body.outputs().size());
}

Dim single_element(const ShapeCall& call, int input, ElementType type, std::string_view role) {
  check_single(call.type(input), type, role);
  const std::optional<Dims> elements = call.elements(input);
  return elements ? elements->front() : Dim::unknown();
}

int64_t single_element(const Datum& datum, ElementType type, std::string_view role) {
  require(datum.is_tensor() && datum.tensor().type() == type && datum.tensor().size() == 1, role,
          " must be a single ", type, ", not ", datum);
  return to_int(datum.tensor());
}

Type without_shapes(const Type& type) {
  Type bare{.kind = type.kind, .element = type.element};
  if (type.content) bare.content = std::make_shared<const Type>(without_shapes(*type.content));
  return bare;
}

Type either_type(const Type& a, const Type& b) {
  if (a.kind == Type::Kind::unknown) return without_shapes(b);
  if (b.kind == Type::Kind::unknown) return without_shapes(a);
  Type common = common_type(a, b);
  if (a.kind == Type::Kind::tensor && b.kind == Type::Kind::tensor) {
    if (a.element == ElementType::undefined) common.element = b.element;
    if (b.element == ElementType::undefined) common.element = a.element;
  }
  return common;
}

}  // namespace onnxhone
