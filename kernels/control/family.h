// Control flow.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators control_operators();

Operators if_operators();
Operators loop_operators();
Operators scan_operators();

}  // namespace onnxhone
