// Operators on quantized tensors, and those that make them.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators quantized_operators();

Operators quantization_operators();
Operators quantized_convolution_operators();
Operators quantized_matmul_operators();
Operators matmul_nbits_operators();
Operators qlinear_operators();

}  // namespace onnxhone
