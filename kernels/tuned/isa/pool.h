#pragma once

#include "kernels/tuned/products.h"

namespace onnxhone::tuned {

template <class T>
void pool(Pooling pooling, int64_t planes, std::span<const WindowAxis> window, const T* input, T* output,
          Team& team);

}  // namespace onnxhone::tuned
