#pragma once

#include "kernels/shape_call.h"

namespace onnxhone {

// Of a Transpose: axis i of the result is axis permutation[i] of the input. Without "perm" the order is
// reversed, and the input's rank must be known.
Ints permutation(const ShapeCall& call);

}  // namespace onnxhone
