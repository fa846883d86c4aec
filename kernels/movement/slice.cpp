#include "kernels/movement/slice.h"

#include "kernels/movement/copy.h"
#include "kernels/movement/family.h"
#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

SliceRange unknown_range() { return {Dim::unknown(), Dim::unknown(), Dim::unknown(), Dim::unknown()}; }

// A bound counted from the front. One that is shown to lie outside the axis becomes -1 or `size`, so that
// arithmetic on it cannot overflow.
Dim from_front(const Dim& bound, const Dim& size) {
  if (bound == 0) return 0;
  if (at_most(size, bound)) return size;
  if (at_most(0, bound)) return bound;
  if (below(bound, -size)) return -1;
  return below(bound, 0) ? bound + size : Dim::unknown();
}

// ceil(length / stride) if that is positive, else 0 or less. The form is safe for a huge stride.
Dim steps_in(const Dim& length, const Dim& stride) {
  if (stride == 1) return length;
  return at_most(length, stride) ? min(length, 1) : floor_div(length - 1, stride) + 1;
}

// The steps across what [low, high) shares with [0, size). As one flat minimum, the length has the same form
// however the bounds were written: both x[1:] and x[:-1] give max(n - 1, 0).
Dim steps_across(const Dim& low, const Dim& high, const Dim& size, const Dim& stride) {
  if (at_most(low, 0) && at_most(size, high)) return steps_in(size, stride);
  return max(steps_in(min(min(high - low, high), min(size - low, size)), stride), 0);
}

SliceRange resolve_range(const Dim& start, const Dim& end, const Dim& step, const Dim& size) {
  require(step != 0, "a step must not be 0");
  const Dim first = from_front(start, size);
  const Dim last = from_front(end, size);
  if (at_most(0, step)) {
    const auto clamped = [&](const Dim& bound) {
      return bound == 0 || bound == size ? bound : min(max(bound, 0), size);
    };
    return {clamped(first), clamped(last), step, steps_across(first, last, size, step)};
  }
  if (!at_most(step, 0)) return unknown_range();
  const Dim stride = step == INT64_MIN ? INT64_MAX : -step;
  return {min(max(first, 0), size - 1), min(max(last, -1), size - 1), step,
          steps_across(last + 1, max(first, 0) + 1, size, stride)};
}

// Backwards to the largest integer is nothing by the specification, but all the way to the front in
// onnxruntime. We run it by the specification, and claim nothing about it.
bool is_disputed(const Dim& end, const Dim& step) {
  return below(step, 0) && (end == INT64_MAX || end == INT32_MAX);
}

// `count` is the number of starts. It matters only where the axes are left out.
template <class Call>
std::vector<SliceRange> ranges_for(const Call& call, const Dims& shape, int64_t count, bool has_steps) {
  const std::optional<Ints> axes = listed_axes(call, count);
  if (!axes) return std::vector(shape.size(), unknown_range());
  const Dims starts = listed(call, "starts", axes->size());
  const Dims ends = listed(call, "ends", axes->size());
  const Dims steps = has_steps ? listed(call, "steps", axes->size()) : Dims(axes->size(), 1);
  std::vector<SliceRange> ranges;
  for (const Dim& size : shape) ranges.push_back({0, size, 1, size});
  for (size_t i = 0; const int64_t axis : *axes) {
    ranges[axis] = resolve_range(starts[i], ends[i], steps[i], shape[axis]);
    if (std::is_same_v<Call, ShapeCall> && is_disputed(ends[i], steps[i])) ranges[axis] = unknown_range();
    ++i;
  }
  return ranges;
}

void slice_shape(ShapeCall& call) {
  Dims shape;
  for (const SliceRange& range : slice_ranges(call)) shape.push_back(range.count);
  call.set_shape(0, std::move(shape));
}

void slice_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const auto ranges = ranges_for(call, to_dims(x.shape()), call.parameter("starts").size(),
                                 static_cast<bool>(call.parameter("steps")));
  View view = View::whole(x.shape());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto& [start, end, step, count] = ranges[axis];
    if (count != x.dim(axis) || step != 1)
      view = view.sliced(axis, *start.constant(), *count.constant(), *step.constant());
  }
  call.set_output(0, extracted(call, x, view));
}

}  // namespace

bool has_disputed_end(const ShapeCall& call) {
  const Dims ends = call.elements("ends").value_or(Dims()), steps = call.elements("steps").value_or(Dims());
  for (size_t i = 0; i < std::min(ends.size(), steps.size()); ++i) {
    if (is_disputed(ends[i], steps[i])) return true;
  }
  return false;
}

std::vector<SliceRange> slice_ranges(const ShapeCall& call) {
  const std::optional<Dims> starts = call.elements("starts");
  if (!starts && !call.has("axes")) return std::vector(call.rank(0), unknown_range());
  return ranges_for(call, call.shape(0), starts ? std::ssize(*starts) : 0, call.has("steps"));
}

Operators slice_operators() { return {{"Slice", slice_shape, slice_kernel, Trait::moves_first_input}}; }

}  // namespace onnxhone
