// Chains of nodes that reshape and transpose.
#include "ir/convert.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/layout/runs.h"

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

  const Value* merged = outer.output().shape() ? in_shape(patch, x, *outer.output().shape()) : nullptr;
  if (!merged) return declined("the final shape cannot be a constant");
  patch.absorb(*inner);
  return patch.replace(outer, *merged);
}

Outcome merge_rearrangements(const Node& last, Patch& patch) {
  const Value& y = last.output();
  const Value* source = nullptr;
  Route shortest;
  int64_t most_saved = 0;
  bool reshapes = false;
  bool reorders = false;
  const Node* first = &last;
  const std::vector<Run> runs = runs_into(y);
  for (const Run& run : std::span(runs).subspan(1)) {
    reshapes = reshapes || !first->is(Op::Transpose);
    reorders = reorders || !is_reshaping(*first);
    first = run.source->producer();
    // Runs of one kind have rules of their own, which need no shapes.
    if (!reshapes || !reorders) continue;
    // Any route takes a node to reorder, and another to change the rank.
    const int fewest = !run.order.is_identity() + (run.source->rank() != y.rank());
    if (run.nodes - fewest <= most_saved) continue;
    const auto route =
        shortest_route(*run.source->shape(), run.order, *y.shape(), y.element_type(), patch.opset());
    if (!route || run.nodes - std::ssize(*route) <= most_saved || run.copies < !run.order.is_identity())
      continue;
    most_saved = run.nodes - std::ssize(*route);
    source = run.source;
    shortest = *route;
  }
  return source ? patch.replace(last, follow(patch, *source, shortest)) : no_match;
}

Outcome gather_to_reshape(const Node& gather, Patch& patch) {
  const Value& x = gather.input(0);
  const Tensor* index = gather.input(1).constant();
  if (!index || index->size() != 1 || !x.shape() || !gather.output().shape()) return no_match;
  if ((*x.shape())[resolve_axis(gather.get<int64_t>("axis"), *x.rank())] != 1) return no_match;
  if (to_int(*index) != 0 && to_int(*index) != -1) return declined("the index is out of range");
  const Value* result = in_shape(patch, x, *gather.output().shape());
  return result ? patch.replace(gather, *result) : declined("the final shape cannot be a constant");
}

}  // namespace

Rules reshape_chain_rules() {
  using enum Op;
  return {
      {"merge-reshapes",
       "two of Reshape, Flatten, Squeeze and Unsqueeze -> one, or none",
       {Reshape, Flatten, Squeeze, Unsqueeze},
       merge_reshapes,
       Stage::simplify,
       Accuracy::exact},
      {"merge-rearrangements",
       "a run of reshapings and Transposes -> the shortest part of Reshape(Transpose(Reshape(x))) that does "
       "the same, or DepthToSpace, or SpaceToDepth",
       {Reshape, Flatten, Squeeze, Unsqueeze, Transpose, DepthToSpace, SpaceToDepth},
       merge_rearrangements,
       Stage::simplify,
       Accuracy::exact},
      {"gather-to-reshape",
       "Gather(x, 0) on an axis of size 1 -> Reshape(x)",
       {Gather},
       gather_to_reshape,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
