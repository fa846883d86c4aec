// Operators that real files hold beside the standard ones: those that ONNX withdrew, and onnxruntime's own.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators extension_operators();

Operators distance_operators();
Operators experimental_operators();
Operators fused_product_operators();
Operators gelu_operators();
Operators layer_normalization_operators();

}  // namespace onnxhone
