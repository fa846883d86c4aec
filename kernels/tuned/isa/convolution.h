#pragma once

#include "kernels/tuned/products.h"

namespace onnxhone::tuned {

template <class T>
void convolve(const Convolution<T>& convolution, Team& team);

template <class T>
void convolve_transposed(const Convolution<T>& convolution, Team& team);

}  // namespace onnxhone::tuned
