#include "ir/builder.h"

#include <array>

#include "ir/signature.h"

namespace onnxhone {

const Value& Builder::constant(Tensor tensor, const std::string& stem) const {
  if (home_of_constants) return home_of_constants->add_initializer(names->like(stem), std::move(tensor));
  return add(Op::Constant, {}, {{"value", std::move(tensor)}}, stem);
}

const Value& Builder::add(Op op, Values inputs, Attributes parameters, const std::string& stem) const {
  return add_node(op, std::move(inputs), std::move(parameters), stem).add_output(names->like(stem));
}

Node& Builder::add_node(Op op, Values inputs, Attributes parameters, const std::string& stem) const {
  require(schema(op).is_defined(), "its equivalent needs ", name_of(op), ", which came in a later opset");
  Attributes attributes;
  for (Attribute& parameter : parameters) {
    if (const std::optional<int> index = schema(op).input_named(parameter.name)) {
      inputs.resize(std::max<size_t>(inputs.size(), *index + 1));
      inputs[*index] = &constant(to_tensor(parameter), stem + "_" + parameter.name);
    } else {
      attributes.push_back(std::move(parameter));
    }
  }
  Node& node = graph->create(schema(op), std::move(inputs), std::move(attributes));
  graph->insert(node, successor ? *successor : graph->sink());
  return node;
}

int64_t ir_version_for(int opset) {
  constexpr std::array first_opsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
  return 3 + (std::ranges::upper_bound(first_opsets, opset) - first_opsets.begin());
}

}  // namespace onnxhone
