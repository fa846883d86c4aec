// Values that are cut out of another by a Slice or a Split.
#pragma once

#include <optional>
#include <vector>

#include "kernels/movement/slice.h"
#include "optimizer/patch.h"

namespace onnxhone {

struct Part {
  const Value* whole;
  // One for each axis. A single position has the step 1.
  std::vector<SliceRange> ranges;

  // Whether it is one stretch of this axis, perhaps empty, and all of the other axes.
  bool is_stretch_of(int64_t axis) const;
  bool takes_all_but(int64_t axis) const;
};

// Nothing for the result of any other operator, or if the rank is unknown.
std::optional<Part> part_of(const Value& value);

// New nodes that cut `x` along one axis.
const Value& slice_along(Patch& patch, const Value& x, int64_t axis, int64_t start, int64_t end);
const Node& split_along(Patch& patch, const Value& x, int64_t axis, const Ints& sizes);

// Whether a tensor holds sizes. The rules for sizes, and the fusions of runtimes, know those by their
// spelling.
inline bool holds_sizes(const Value& value) { return !value.fact.elements.empty(); }

// Gather and Transpose copy row by row, at a cost for each. Whether rows of this many elements are long
// enough that this does not matter. A symbolic length is taken to be.
bool are_long_rows(const Dim& length, ElementType type);

// The most indices that a rule writes for a new Gather.
inline constexpr int64_t max_new_indices = 4096;

}  // namespace onnxhone
