// Operators that make a tensor from a description, or change its element type.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators generator_operators();

Operators cast_operators();
Operators constant_operators();
Operators pattern_operators();
Operators random_operators();

}  // namespace onnxhone
