#include "optimizer/match.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/layout/reshaping.h"

namespace onnxhone {
namespace {

// A 0 in a Reshape's operand copies a size of its input, so it may mean something else for another input.
bool reshapes_any_input_alike(const Node& node) {
  if (!node.is(Op::Reshape)) return false;
  const std::optional<Dims> operand = Query(node).elements("shape");
  return node.flag("allowzero") ||
         (operand && std::ranges::all_of(*operand, [](const Dim& size) { return differ(size, 0); }));
}

Outcome merge_reshapes(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer();
  if (!inner || !is_reshaping(*inner)) return no_match;
  const Value& x = inner->input(0);
  if (have_same_shape(x, outer.output())) return patch.replace(outer, x);
  if (reshapes_any_input_alike(outer)) return patch.replace(outer, patch.copy(outer, 0, x));

  const Value* merged =
      outer.output().shape() ? reshape_by_constant(patch, x, *outer.output().shape()) : nullptr;
  if (!merged) return declined("the final shape cannot be a constant");
  patch.absorb(*inner);
  return patch.replace(outer, *merged);
}

}  // namespace

Rules reshape_chain_rules() {
  return {{"merge-reshapes",
           "two of Reshape, Flatten, Squeeze and Unsqueeze -> one Reshape, or none",
           {Op::Reshape, Op::Flatten, Op::Squeeze, Op::Unsqueeze},
           merge_reshapes,
           Stage::simplify,
           Accuracy::exact}};
}

}  // namespace onnxhone
