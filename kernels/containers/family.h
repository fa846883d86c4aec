// Sequences and optionals.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators container_operators();

Operators optional_operators();
Operators sequence_map_operators();
Operators sequence_operators();
Operators sequence_split_operators();

}  // namespace onnxhone
