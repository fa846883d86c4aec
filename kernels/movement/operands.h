// Reading the operands that say what to move: lists of sizes and axes, and indices.
#pragma once

#include "kernels/kernel_call.h"
#include "kernels/shape_call.h"

namespace onnxhone {

inline Dims unknown_sizes(size_t count) { return Dims(count, Dim::unknown()); }

// The elements of a parameter that must have `count` of them. Each may be unknown.
Dims listed(const ShapeCall& call, std::string_view parameter, size_t count);
Dims listed(const KernelCall& call, std::string_view parameter, size_t count);

// The parameter "axes" for input 0, counted from the front; the first `default_count` if it is left out.
// Nothing if it is not known.
std::optional<Ints> listed_axes(const ShapeCall& call, int64_t default_count);
std::optional<Ints> listed_axes(const KernelCall& call, int64_t default_count);

// Fails if one of them is shown to be negative. `what` names them, as in "the repeats".
void check_nonnegative(const Dims& sizes, std::string_view what);

// The attribute "axis" for input 0, counted from the front.
int64_t axis_of(const Node& node, int64_t rank);

// An index counted from the front.
inline int64_t resolve_index(int64_t index, int64_t size) {
  if (index < -size || index >= size) fail("index ", index, " is out of range for an axis of size ", size);
  return index < 0 ? index + size : index;
}

}  // namespace onnxhone
