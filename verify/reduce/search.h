// Delta debugging, after Zeller and Hildebrandt.
#pragma once

#include <span>

#include "ir/function_ref.h"
#include "ir/shape.h"

namespace onnxhone {

// Offers `try_drop` runs of the items, from the last to the first: halves, then quarters, and at last each
// item alone. One culprit among n items takes about 2 log n offers. Returns whether any was taken.
//
// `items` lists those that are left, in ascending order. A drop may take others with it.
bool drop_runs(FunctionRef<Ints()> items, FunctionRef<bool(std::span<const int64_t>)> try_drop);

// The share of a search that is done, if `left` of `total` items are left. Each halving counts the same.
double share_reduced(int64_t left, int64_t total);

}  // namespace onnxhone
