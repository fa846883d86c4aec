#include "ir/signature.h"

namespace onnxhone {

void check_signature(const Node& node) {
  const Schema& schema = node.schema();
  if (!schema.is_defined()) return;
  require(node.input_count() == 0 || schema.input(node.input_count() - 1), "it has ", node.input_count(),
          " inputs, but opset ", schema.opset, " allows ", schema.inputs.size());
  require(node.output_count() > 0, "it has no output");
  require(schema.output(node.output_count() - 1), "it has ", node.output_count(), " outputs, but opset ",
          schema.opset, " allows ", schema.outputs.size());
  for (int i = 0; i < std::max<int>(node.input_count(), std::ssize(schema.inputs)); ++i) {
    const Schema::Formal& formal = *schema.input(i);
    require(node.has_input(i) || formal.optional, "its input \"", formal.name, "\" is missing");
  }
  for (const Schema::AttributeFormal& formal : schema.attributes) {
    const Attribute* given = find_attribute(node.attributes, formal.name);
    require(given || !formal.required, "the attribute \"", formal.name, "\" is missing");
    if (!given || std::holds_alternative<Attribute::Reference>(given->content)) continue;
    require(given->content.index() == formal.content_index, "the attribute \"", formal.name,
            "\" has the wrong type");
  }
}

Parameter find_parameter(const Node& node, std::string_view name) {
  const std::optional<int> input = node.schema().input_named(name);
  if (input && node.has_input(*input)) return {.input = input};
  return {.attribute = node.attribute(name)};
}

Tensor to_tensor(const Attribute& attribute) {
  const Attribute::Content& content = attribute.content;
  if (const auto* number = std::get_if<int64_t>(&content)) return Tensor::scalar(*number);
  if (const auto* number = std::get_if<float>(&content)) return Tensor::scalar(*number);
  if (const auto* text = std::get_if<std::string>(&content)) return Tensor::scalar(*text);
  if (const auto* list = std::get_if<Ints>(&content)) return Tensor::list(*list);
  if (const auto* list = std::get_if<Floats>(&content)) return Tensor::list(*list);
  if (const auto* list = std::get_if<Strings>(&content)) return Tensor::list(*list);
  if (const auto* sparse = std::get_if<Attribute::Verbatim>(&content); sparse && sparse->dense)
    return sparse->dense;
  return attribute.as<Tensor>();
}

}  // namespace onnxhone
