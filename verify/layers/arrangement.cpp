#include "verify/layers/arrangement.h"

#include "ir/convert.h"
#include "verify/comparison.h"
#include "verify/layout.h"

namespace onnxhone {

Arrangement arrange(const Datum& ours, const Datum& theirs, bool in_any_layout) {
  if (!is_numeric(ours) || !is_numeric(theirs)) return {ours, theirs};
  const Tensor &a = ours.tensor(), &b = theirs.tensor();
  if (a.size() != b.size() || (a.type() != b.type() && !(is_real(ours) && is_real(theirs))))
    return {ours, theirs};
  if (!in_any_layout && a.shape() != b.shape()) return {ours, theirs};
  const Ints axes = in_any_layout ? likeliest_axes(a, b) : Ints();
  return {converted(in_candidate_layout(a, axes, b.shape()), b.type()),
          converted(in_original_layout(b, axes, a.shape()), a.type()), axes};
}

}  // namespace onnxhone
