// Elementwise operators.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators math_operators();

}  // namespace onnxhone
