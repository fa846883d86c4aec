// Operators that make a tensor from a description, or change its element type.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators generator_operators();

Operators constant_operators();

}  // namespace onnxhone
