// Quantization of a whole tensor with one scale, for the operators that have it as a step.
#pragma once

#include "kernels/kernel_call.h"

namespace onnxhone {

// As QuantizeLinear. `x` is float32 or float64; `scale` and `zero` have one element, of any type.
void quantize_into(const KernelCall& call, const Tensor& x, const Tensor& scale, const Tensor& zero,
                   Tensor& y);

// The results of DynamicQuantizeLinear.
struct DynamicQuantization {
  Tensor levels;
  Tensor scale;
  Tensor zero;
};

DynamicQuantization quantized_dynamically(const KernelCall& call, const Tensor& x);

}  // namespace onnxhone
