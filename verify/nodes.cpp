#include "verify/nodes.h"

#include <unordered_set>

#include "interpreter/step.h"
#include "ir/traversal.h"

namespace onnxhone {

std::vector<const Node*> main_nodes(const Model& model) {
  std::vector<const Node*> nodes;
  for (const Node& node : model.graph->nodes()) nodes.push_back(&node);
  return nodes;
}

std::vector<const Node*> nodes_where(const Model& model, FunctionRef<bool(const Node&)> test) {
  std::vector<const Node*> nodes;
  for_each_node(*model.graph, [&](const Node& node) {
    if (test(node)) nodes.push_back(&node);
  });
  return nodes;
}

bool is_any(const Node& node, std::initializer_list<Op> ops) {
  return std::ranges::count(ops, node.op()) > 0;
}

bool same_attributes(const Attributes& a, const Attributes& b) {
  return a.size() == b.size() && std::ranges::all_of(a, [&](const Attribute& attribute) {
           const Attribute* other = find_attribute(b, attribute.name);
           return other && identical(attribute, *other);
         });
}

Values distinct_operands(const Node& node) {
  std::unordered_set<const Value*> seen{nullptr};
  Values operands;
  for (const Value* operand : Step::operands_of(node)) {
    if (seen.insert(operand).second) operands.push_back(operand);
  }
  return operands;
}

Tensor literal_of(const Value& value) {
  if (value.initializer()) return value.constant() ? *value.constant() : Tensor();
  const Node* node = value.producer_if(Op::Constant);
  if (!node || node->attributes.empty()) return {};
  const Attribute::Content& content = node->attributes.front().content;
  if (const auto* number = std::get_if<float>(&content)) return Tensor::scalar(*number);
  const auto* tensor = std::get_if<Tensor>(&content);
  return tensor ? *tensor : Tensor();
}

}  // namespace onnxhone
