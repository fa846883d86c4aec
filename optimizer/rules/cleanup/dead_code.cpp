#include "optimizer/rules/cleanup/family.h"

namespace onnxhone {
namespace {

Outcome remove_dead_node(const Node& node, Patch& patch) {
  if (std::ranges::any_of(node.outputs(), &Value::is_used)) return no_match;
  if (!node.schema().is_defined() && !patch.model().function_for(node))
    return declined("the operator is unknown");
  return patch.remove(node);
}

}  // namespace

Rules dead_code_rules() {
  return {{"remove-dead-node",
           "a node whose results nothing reads -> nothing",
           {},
           remove_dead_node,
           Stage::clean,
           Accuracy::exact}};
}

}  // namespace onnxhone
