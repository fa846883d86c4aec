#pragma once

#include <vector>

#include "kernels/shape_call.h"

namespace onnxhone {

// The `count` positions start, start + step, ... before `end`. Any of the four may be unknown.
// Both bounds count from the front and are clamped, so a backward slice may have -1 as a bound.
struct SliceRange {
  Dim start, end, step, count;

  // Whether it is shown to take all of an axis, in order.
  bool is_whole(const Dim& size) const { return count == size && (step == 1 || at_most(size, 1)); }
};

// What a Slice takes from each axis of its input, whose rank must be known.
std::vector<SliceRange> slice_ranges(const ShapeCall& call);

// Whether the Slice is shown to go backwards to the largest integer, on which runtimes disagree.
bool has_disputed_end(const ShapeCall& call);

}  // namespace onnxhone
