// Control flow, sequences and optionals.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators control_operators();

}  // namespace onnxhone
