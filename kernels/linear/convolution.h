// Conv's shape rule and kernel, for the operators that share its attributes.
#pragma once

#include "kernels/kernel_call.h"

namespace onnxhone {

// `bias` is null if there is none.
Dims convolution_shape(const Node& node, const Dims& input, const Dims& weights, const Dims* bias = nullptr);

// All are float32 or all are float64, but for the weights, which may be float32 in either case and may have
// any alignment. `bias` may be no tensor.
void convolve_into(const KernelCall& call, const Tensor& input, const Tensor& weights, const Tensor& bias,
                   Tensor& result);

}  // namespace onnxhone
