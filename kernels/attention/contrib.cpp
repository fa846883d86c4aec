#include "kernels/attention/contrib.h"

namespace onnxhone {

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

void refuse_extra_operands(const Node& node, int first, std::initializer_list<std::string_view> names,
                           int outputs) {
  for (int i = first; i < node.input_count(); ++i) {
    if (!node.has_input(i)) continue;
    unsupported("the input ", i - first < std::ssize(names) ? quote(names.begin()[i - first]) : to_text(i),
                " is not supported");
  }
  for (int i = outputs; i < node.output_count(); ++i) {
    if (node.has_output(i)) unsupported("the output ", i, " is not supported");
  }
  require(node.has_output(0), "the first output is missing");
}

void check_element_types(const ShapeCall& call, std::initializer_list<int> floating,
                         std::initializer_list<int> integral) {
  const auto is_known = [&](int i) {
    return call.has_input(i) && call.element_type(i) != ElementType::undefined;
  };
  const ElementType type = call.element_type(0);
  require(!is_known(0) || is_ordinary_float(type), "input 0 must hold floating-point numbers, not ", type);
  for (const int i : floating) {
    if (is_known(0) && is_known(i))
      require(call.element_type(i) == type, "inputs 0 and ", i, " must have one element type, not ", type,
              " and ", call.element_type(i));
  }
  for (const int i : integral) {
    if (is_known(i))
      require(is_integer(call.element_type(i)), "input ", i, " must hold integers, not ",
              call.element_type(i));
  }
}

std::optional<double> contrib_scale(const Node& node) {
  const float scale = node.get<float>("scale", 0);
  return scale == 0 ? std::nullopt : std::optional<double>(scale);
}

}  // namespace onnxhone
