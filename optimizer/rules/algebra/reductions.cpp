// Reductions that take in the next reduction, or the reshaping of their result.
#include "kernels/reduction/axes.h"
#include "optimizer/match.h"
#include "optimizer/rules/algebra/family.h"

namespace onnxhone {
namespace {

Outcome merge_reductions(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer_if(outer.op());
  const std::optional<Ints> first = inner ? reduced_axes(*inner) : std::nullopt;
  const std::optional<Ints> second = first ? reduced_axes(outer) : std::nullopt;
  if (!second || first->empty() || second->empty()) return no_match;
  if (outer.is(Op::ReduceMean) && !is_float(outer.output().element_type()))
    return declined("a mean of integers truncates");

  // The axes of x that the first result has.
  Ints kept = count_up(*inner->input(0).rank());
  if (!inner->flag("keepdims"))
    std::erase_if(kept, [&](int64_t axis) { return std::ranges::count(*first, axis) > 0; });
  Ints axes = *first;
  for (const int64_t axis : *second) {
    if (std::ranges::count(axes, kept.at(axis)) == 0) axes.push_back(kept[axis]);
  }
  std::ranges::sort(axes);
  const Value& merged = patch.copy(outer, {inner->input(0)}, {{"axes", axes}}).output();
  if (merged.rank() != outer.output().rank()) return declined("one keeps its axes and the other does not");
  patch.absorb(*inner);
  return patch.replace(outer, merged);
}

Outcome reshape_by_keepdims(const Node& reshaping, Patch& patch) {
  const Node* reduction = reshaping.input(0).producer();
  if (!reduction || reduction->op() == Op::Other || reduction->output_count() != 1) return no_match;
  const bool reduces =
      reduction->op_type().starts_with("Reduce") || reduction->is(Op::ArgMax) || reduction->is(Op::ArgMin);
  if (!reduces) return no_match;
  const int64_t keepdims = reduction->flag("keepdims") ? 0 : 1;
  const Value& result = patch.copy(*reduction, reduction->inputs(), {{"keepdims", keepdims}}).output();
  if (!have_same_shape(result, reshaping.output())) return no_match;
  patch.absorb(*reduction);
  return patch.replace(reshaping, result);
}

}  // namespace

Rules reduction_rules() {
  using enum Op;
  return {
      {"merge-reductions",
       "Reduce(Reduce(x, a), b) -> Reduce(x, a and b)",
       {ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum},
       merge_reductions,
       Stage::simplify,
       Accuracy::rounding},
      {"reshape-by-keepdims",
       "a reduction, then a reshaping that restores or drops its axes -> the reduction, with the other "
       "keepdims",
       {Reshape, Flatten, Squeeze, Unsqueeze},
       reshape_by_keepdims,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
