// Matrix products, convolutions and pools.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators linear_operators();

Operators convolution_operators();
Operators det_operators();
Operators einsum_operators();
Operators matmul_operators();
Operators pool_operators();

}  // namespace onnxhone
