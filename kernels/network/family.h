// Layers of neural networks, other than products and pools.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators network_operators();

Operators recurrent_operators();
Operators resize_operators();
Operators suppression_operators();

}  // namespace onnxhone
