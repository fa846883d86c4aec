// Transpose(x) -> Reshape(x), where the elements stay in their order.
#include "optimizer/match.h"
#include "optimizer/rules/layout/reshaping.h"
#include "optimizer/rules/transposes/family.h"
#include "optimizer/rules/transposes/view.h"

namespace onnxhone {
namespace {

Outcome transpose_to_reshape(const Node& transpose, Patch& patch) {
  const Value& x = transpose.input(0);
  const std::optional<View> made = view_made_by(transpose);
  if (!made || !x.shape() || !is_freely_moved(x.element_type())) return no_match;
  const View view = canonical(*made, *x.shape());
  if (reorders(count_up(*x.rank()), view)) return no_match;
  if (have_same_shape(x, transpose.output())) return patch.replace(transpose, x);
  const Value* reshaped = reshape_by_constant(patch, x, shape_in(view, *x.shape()));
  return reshaped ? patch.replace(transpose, *reshaped) : declined("the new shape cannot be a constant");
}

}  // namespace

Rules transpose_reshape_rules() {
  return {{"transpose-to-reshape",
           "Transpose(x) -> Reshape(x), if only axes of size 1 move",
           {Op::Transpose},
           transpose_to_reshape,
           Stage::move,
           Accuracy::exact}};
}

}  // namespace onnxhone
