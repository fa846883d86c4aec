#include "kernels/extensions/schemaless.h"

namespace onnxhone {
namespace {

Operators in_domain(std::string_view domain, int last_opset, Operators operators) {
  for (Operator& op : operators) {
    op.domain = domain;
    op.last_opset = last_opset;
    op.traits = op.traits | Trait::no_schema;
  }
  return operators;
}

}  // namespace

// An opset that we do not know may give the name another meaning.
Operators in_default_domain(Operators operators) { return in_domain("", latest_opset, std::move(operators)); }

Operators in_microsoft_domain(Operators operators) {
  return in_domain("com.microsoft", INT_MAX, std::move(operators));
}

void check_arity(const Node& node, const Arity& arity) {
  for (const int index : arity.required) require(node.has_input(index), "input ", index, " is missing");
  require(node.input_count() <= arity.most_inputs, "it has ", node.input_count(),
          " inputs, but takes at most ", arity.most_inputs);
  require(node.output_count() > 0, "it has no output");
  require(node.output_count() <= arity.most_outputs, "it has ", node.output_count(),
          " outputs, but gives at most ", arity.most_outputs);
}

void allow_attributes(const Node& node, std::initializer_list<std::string_view> names) {
  for (const Attribute& attribute : node.attributes) {
    if (std::ranges::count(names, attribute.name) == 0)
      unsupported("the attribute ", quote(attribute.name), " is not supported");
  }
}

void refuse_flags(const Node& node, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (node.flag(name)) unsupported("the attribute ", quote(name), " is not supported, unless it is 0");
  }
}

void refuse_inputs(const Node& node, int first, std::initializer_list<std::string_view> names) {
  for (int i = first; i < node.input_count(); ++i) {
    if (!node.has_input(i)) continue;
    unsupported("the input ", i - first < std::ssize(names) ? quote(names.begin()[i - first]) : to_text(i),
                " is not supported");
  }
}

void check_floats(const ShapeCall& call, std::initializer_list<int> inputs) {
  std::optional<int> first;
  for (const int index : inputs) {
    if (!call.has_input(index) || call.element_type(index) == ElementType::undefined) continue;
    const ElementType type = call.element_type(index);
    require(is_ordinary_float(type), "input ", index, " must hold floats, not ", type);
    if (!first) first = index;
    require(type == call.element_type(*first), "inputs ", *first, " and ", index,
            " must have one element type, not ", call.element_type(*first), " and ", type);
  }
}

void check_integers(const ShapeCall& call, std::initializer_list<int> inputs) {
  for (const int i : inputs) {
    if (!call.has_input(i) || call.element_type(i) == ElementType::undefined) continue;
    require(is_integer(call.element_type(i)), "input ", i, " must hold integers, not ", call.element_type(i));
  }
}

void float_function_shape(ShapeCall& call) {
  check_arity(call.node());
  check_floats(call, {0});
  same_shape(call);
}

}  // namespace onnxhone
