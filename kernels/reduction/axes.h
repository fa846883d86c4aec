// The axes that an operator works along, whatever its opset.
#pragma once

#include <optional>
#include <span>

#include "kernels/kernel_call.h"
#include "kernels/shape_call.h"

namespace onnxhone {

// The axes that a Reduce operator reduces, counted from the front, in rising order. They are empty for a
// scalar and under `noop_with_empty_axes`. Nothing if they or the input's rank are not known. Fails
// if one is out of range.
std::optional<Ints> reduced_axes(const Node& node);
std::optional<Ints> reduced_axes(const ShapeCall& call);
Ints reduced_axes(const KernelCall& call);

// `shape` with `axes` set to 1, or taken out.
Dims reduced_shape(std::span<const Dim> shape, std::span<const int64_t> axes, bool keep_axes);

// The rule of an operator that keeps the shape of input 0, and has the attribute "axis".
void same_shape_along_axis(ShapeCall& call);

// `shape` as [outer, size, 1]: a matrix whose rows span the axes from `axis` on.
AxisSplit rows_from(std::span<const int64_t> shape, int64_t axis);

// What Softmax, LogSoftmax and Hardmax work along: one axis, or before opset 13 all from that one on.
AxisSplit softmax_lines(const KernelCall& call);

}  // namespace onnxhone
