#include "interpreter/semantics.h"
#include "ir/traversal.h"
#include "optimizer/rules/cleanup/family.h"

namespace onnxhone {
namespace {

bool is_constant(const Value* operand) { return !operand || operand->constant(); }

// Inference has found these already: Constant nodes, shapes of known sizes and small results.
Outcome fold_known_results(const Node& node, Patch& patch) {
  if (!std::ranges::all_of(node.outputs(),
                           [](const Value* output) { return output->constant() || !output->is_used(); }))
    return no_match;
  if (may_have_effects(patch.model(), node)) return no_match;
  Values constants;
  for (const Value* output : node.outputs())
    constants.push_back(output->is_used() ? &patch.constant(*output->constant()) : nullptr);
  return patch.replace(node, constants);
}

Outcome fold_constants(const Node& node, Patch& patch) {
  if (!std::ranges::all_of(node.inputs(), is_constant) || !std::ranges::all_of(captures(node), is_constant))
    return no_match;
  if (node.is(Op::Constant)) return no_match;
  if (!node.schema().is_defined()) return declined("the operator is not standard");
  if (!patch.may_fold(node)) return declined("it is random, dequantizes a weight, or cannot be run");
  return patch.replace(node, patch.copy(node, node.inputs()));
}

}  // namespace

Rules folding_rules() {
  return {
      {"fold-known-results",
       "a node whose results inference knows, such as Shape of known sizes -> constants",
       {},
       fold_known_results,
       Stage::clean,
       Accuracy::exact},
      {"fold-constants", "f(constants) -> constants", {}, fold_constants, Stage::clean, Accuracy::exact},
  };
}

}  // namespace onnxhone
