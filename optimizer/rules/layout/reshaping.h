#pragma once

#include "optimizer/patch.h"

namespace onnxhone {

// A Reshape of `x` to `shape` by a constant operand, or null if no constant gives that shape for all values
// of the symbols, 0 included. `x` must have as many elements as `shape`.
const Value* reshape_by_constant(Patch& patch, const Value& x, const Dims& shape);

}  // namespace onnxhone
