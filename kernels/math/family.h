// Elementwise operators.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators activation_operators();
Operators arithmetic_operators();
Operators logic_operators();
Operators unary_operators();

Operators math_operators();

}  // namespace onnxhone
