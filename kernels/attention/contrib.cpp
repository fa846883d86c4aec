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

void refuse_inputs(const Node& node, int first, std::initializer_list<std::string_view> names) {
  for (int i = first; i < node.input_count(); ++i) {
    if (!node.has_input(i)) continue;
    unsupported("the input ", i - first < std::ssize(names) ? quote(names.begin()[i - first]) : to_text(i),
                " is not supported");
  }
}

void check_integers(const ShapeCall& call, std::initializer_list<int> inputs) {
  for (const int i : inputs) {
    if (!call.has_input(i) || call.element_type(i) == ElementType::undefined) continue;
    require(is_integer(call.element_type(i)), "input ", i, " must hold integers, not ", call.element_type(i));
  }
}

std::optional<double> contrib_scale(const Node& node) {
  const float scale = node.get<float>("scale", 0);
  return scale == 0 ? std::nullopt : std::optional<double>(scale);
}

}  // namespace onnxhone
