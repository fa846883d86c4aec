#include "interpreter/semantics.h"
#include "ir/traversal.h"
#include "kernels/custom_operators.h"
#include "optimizer/match.h"
#include "optimizer/rules/cleanup/family.h"

namespace onnxhone {
namespace {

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

// Copies the nodes that compute a value from constants. They have not folded, since their results are too
// large.
class ConstantCone {
 public:
  explicit ConstantCone(Patch& patch) : patch_(patch) {}

  // Null if the value is not computed from constants by a few nodes with results of a moderate size.
  const Value* copy_of(const Value& value) {
    if (value.constant()) return &value;
    const Node* node = value.producer();
    const std::optional<Shape> shape = value.type().static_shape();
    if (!node || !shape || --nodes_left_ < 0 || element_count(*shape) > max_elements) return nullptr;
    const std::optional<Values> inputs = copy_inputs(*node);
    return inputs ? &patch_.copy(*node, *inputs).output(value.index()) : nullptr;
  }

  std::optional<Values> copy_inputs(const Node& node) {
    if (!node.bodies().empty() || !is_standard_or_custom(node.schema()) || !patch_.may_fold(node))
      return std::nullopt;
    Values inputs;
    for (const Value* input : node.inputs()) {
      inputs.push_back(input ? copy_of(*input) : nullptr);
      if (input && !inputs.back()) return std::nullopt;
    }
    return inputs;
  }

 private:
  static constexpr int64_t max_elements = 1 << 25;

  Patch& patch_;
  int nodes_left_ = 8;
};

Outcome fold_through_large_values(const Node& node, Patch& patch) {
  if (std::ranges::all_of(node.inputs(), is_constant_or_absent) || !node.output().type().static_shape())
    return no_match;
  const std::optional<Values> inputs = ConstantCone(patch).copy_inputs(node);
  return inputs ? patch.replace(node, patch.copy(node, *inputs)) : no_match;
}

// The second input gives only its type, so the node then folds where the first is constant.
Outcome cast_like_to_cast(const Node& node, Patch& patch) {
  const ElementType type = node.input(1).element_type();
  if (type == ElementType::undefined) return declined("the type is not known");
  Attributes attributes = node.attributes;
  attributes.push_back({"to", static_cast<int64_t>(type)});
  return patch.replace(node, patch.add(Op::Cast, {node.input(0)}, std::move(attributes)));
}

Outcome fold_constants(const Node& node, Patch& patch) {
  if (!std::ranges::all_of(node.inputs(), is_constant_or_absent) ||
      !std::ranges::all_of(captures(node), is_constant_or_absent))
    return no_match;
  if (node.is(Op::Constant)) return no_match;
  if (!is_standard_or_custom(node.schema())) return declined("the operator is not standard");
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
      {"fold-through-large-values",
       "f(g(constants)) -> constants, where the result of g is too large to store",
       {},
       fold_through_large_values,
       Stage::simplify,
       Accuracy::exact},
      {"cast-like-to-cast",
       "CastLike(x, y) -> Cast(x, the type of y)",
       {Op::CastLike},
       cast_like_to_cast,
       Stage::clean,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
