#include "interpreter/semantics.h"
#include "optimizer/rules/cleanup/family.h"

namespace onnxhone {
namespace {

Outcome remove_dead_node(const Node& node, Patch& patch) {
  if (std::ranges::any_of(node.outputs(), &Value::is_used)) return no_match;
  if (may_have_effects(patch.model(), node)) return declined("it runs an unknown operator");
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
