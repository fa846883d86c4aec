// The work of LayerNormalization, for the operators that end in one.
#pragma once

#include "kernels/kernel_call.h"

namespace onnxhone {

struct LayerNormOptions {
  // The statistics span the axes from this one on.
  int64_t axis = -1;
  float epsilon = 0;
  // If not, the mean is taken as 0: RMS normalization.
  bool centered = true;
  // Of the result's type, and of shapes that broadcast to it. The bias may be no tensor.
  Tensor scale, bias;
  // The results of the node that receive the statistics, if it has them.
  std::optional<int> mean_output, inverse_deviation_output;
};

// `y` has the shape of `input`, and may be the same memory.
void normalize_layer(KernelCall& call, const Tensor& input, Tensor& y, const LayerNormOptions& layer);

}  // namespace onnxhone
