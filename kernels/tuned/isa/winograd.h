#pragma once

#include "kernels/tuned/products.h"

namespace onnxhone::tuned {

template <class T>
int winograd_tile(const Convolution<T>& convolution);

template <class T>
int64_t transformed_size(const Convolution<T>& convolution);

template <class T>
void transform_weights(const Convolution<T>& convolution, T* transformed, Team& team);

// False if a sum is not finite. The transforms spread such values, so the output must then be computed anew.
template <class T>
bool convolve_by_winograd(const Convolution<T>& convolution, Team& team);

}  // namespace onnxhone::tuned
