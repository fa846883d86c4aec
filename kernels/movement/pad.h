#pragma once

#include <vector>

#include "kernels/shape_call.h"

namespace onnxhone {

enum class PadMode { constant, reflect, edge, wrap };

// A negative amount crops, and does so before the other side is padded. Either may be unknown.
struct PadAmount {
  Dim before, after;
};

PadMode pad_mode(const Node& node);

// What a Pad adds to each axis of its input, whose rank must be known.
std::vector<PadAmount> pad_amounts(const ShapeCall& call);

// The scalar, of the input's type, that a Pad fills with in PadMode::constant. No tensor if it is not known.
Tensor pad_value(const ShapeCall& call);

}  // namespace onnxhone
