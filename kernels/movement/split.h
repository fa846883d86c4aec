// Concat and Split.
#pragma once

#include "kernels/shape_call.h"

namespace onnxhone {

// The axis of a Concat or a Split on tensors of this rank, counted from the front.
int64_t seam_axis(const Node& node, int64_t rank);

// The size of each result of a Split along that axis. The input's rank must be known.
Dims split_sizes(const ShapeCall& call);

}  // namespace onnxhone
