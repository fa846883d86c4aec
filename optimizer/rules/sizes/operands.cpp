// Operands that are computed from sizes, where a constant says the same.
#include "kernels/movement/slice.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/reshaping.h"
#include "optimizer/rules/sizes/family.h"

namespace onnxhone {
namespace {

bool is_computed(const Node& node, int input) {
  return node.has_input(input) && !node.input(input).constant();
}

Outcome constant_reshape(const Node& reshape, Patch& patch) {
  if (!is_computed(reshape, 1) || !reshape.output().shape()) return no_match;
  const Value* result = reshape_by_constant(patch, reshape.input(0), *reshape.output().shape());
  return result ? patch.replace(reshape, *result) : declined("0 and one -1 cannot express the shape");
}

Outcome constant_expand(const Node& expand, Patch& patch) {
  const Dims* from = expand.input(0).shape();
  const Dims* to = expand.output().shape();
  if (!is_computed(expand, 1) || !from || !to) return no_match;
  const size_t added_axes = to->size() - from->size();
  Ints operand;
  for (size_t axis = 0; axis < to->size(); ++axis) {
    const Dim& size = (*to)[axis];
    const bool is_kept = axis >= added_axes && (*from)[axis - added_axes] == size;
    if (!is_kept && !size.is_constant()) return declined("it expands to a size that is not constant");
    operand.push_back(is_kept ? 1 : *size.constant());
  }
  return patch.replace(expand, patch.copy(expand, 1, patch.ints(operand)));
}

// Each bound as a count from the front or from the back of its axis. Only a guess: a computed bound that
// falls below 0 wraps around, and a constant one does not.
std::optional<Ints> constant_bounds(const Dims& bounds, const Ints& axes, const Dims& shape) {
  Ints constants;
  for (size_t i = 0; i < bounds.size(); ++i) {
    const Dim& size = shape[resolve_axis(axes.at(i), std::ssize(shape))];
    if (bounds[i].is_constant()) {
      constants.push_back(*bounds[i].constant());
    } else if (at_most(size, bounds[i])) {
      constants.push_back(INT64_MAX);
    } else if (const std::optional<int64_t> from_back = (bounds[i] - size).constant()) {
      constants.push_back(*from_back);
    } else {
      return std::nullopt;
    }
  }
  return constants;
}

Outcome constant_slice(const Node& slice, Patch& patch) {
  const Dims* shape = slice.input(0).shape();
  if (!shape || !(is_computed(slice, 1) || is_computed(slice, 2))) return no_match;
  const Query old(slice);
  const std::optional<Dims> starts = old.elements("starts");
  const std::optional<Dims> ends = old.elements("ends");
  if (!starts || !ends) return no_match;
  const std::optional<Ints> axes = old.has("axes") ? old.ints("axes") : count_up(std::ssize(*starts));
  const std::optional<Ints> steps = old.has("steps") ? old.ints("steps") : Ints(starts->size(), 1);
  if (!axes || !steps || starts->size() != axes->size() || ends->size() != axes->size()) return no_match;

  const std::optional<Ints> new_starts = constant_bounds(*starts, *axes, *shape);
  const std::optional<Ints> new_ends = constant_bounds(*ends, *axes, *shape);
  if (!new_starts || !new_ends) return declined("a bound is at no fixed distance from an end of its axis");
  const Node& result =
      patch.copy(slice, {slice.input(0)},
                 {{"starts", *new_starts}, {"ends", *new_ends}, {"axes", *axes}, {"steps", *steps}});
  const auto same = [](const SliceRange& a, const SliceRange& b) {
    return a.start == b.start && a.count == b.count;
  };
  if (!std::ranges::equal(slice_ranges(old), slice_ranges(Query(result)), same))
    return declined("a computed bound may be negative");
  return patch.replace(slice, result);
}

}  // namespace

Rules size_operand_rules() {
  return {
      {"constant-reshape",
       "Reshape(x, computed shape) -> Reshape(x, constant), with 0 and -1 for symbolic sizes",
       {Op::Reshape},
       constant_reshape,
       Stage::clean,
       Accuracy::exact},
      {"constant-expand",
       "Expand(x, computed shape) -> Expand(x, constant), with 1 for the sizes that x has",
       {Op::Expand},
       constant_expand,
       Stage::clean,
       Accuracy::exact},
      {"constant-slice",
       "Slice(x, bounds computed from the sizes of x) -> Slice(x, constant bounds)",
       {Op::Slice},
       constant_slice,
       Stage::clean,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
