#pragma once

#include "ir/datum.h"

namespace onnxhone {

// The two values of a pair, each in the other's layout and type. Both are as given if they cannot be matched
// element by element.
struct Arrangement {
  Datum ours_as_theirs, theirs_as_ours;
  // The candidate's axes in the original's order. Empty if the elements are in the same order.
  Ints axes;
};

Arrangement arrange(const Datum& ours, const Datum& theirs, bool in_any_layout = true);

}  // namespace onnxhone
