// The passes of Resize. Every mode is separable, so each pass works along one axis.
#pragma once

#include "kernels/kernel_call.h"
#include "kernels/network/sampling.h"

namespace onnxhone {

// Neither `x` nor the result is empty. Interpolated integers are rounded to nearest, and saturate.
Tensor resample(const KernelCall& call, const Sampling& sampling, std::vector<ResizedAxis> axes, Tensor x);

}  // namespace onnxhone
