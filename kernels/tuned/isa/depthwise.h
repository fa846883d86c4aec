#pragma once

#include "kernels/tuned/products.h"

namespace onnxhone::tuned {

// For groups of one input channel.
template <class T>
void convolve_depthwise(const Convolution<T>& convolution, Team& team);

}  // namespace onnxhone::tuned
