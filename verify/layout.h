// Tensors that hold the same elements in another order of axes.
#pragma once

#include "ir/tensor.h"

namespace onnxhone {

// Axis i of the result is axis `axes[i]` of `tensor`, which holds numbers.
Tensor permuted(const Tensor& tensor, const Ints& axes);
// The same for its sizes or strides.
Ints permuted(const Ints& items, const Ints& axes);

// The order of the candidate's axes in which it looks most like the original, judged by a sample of the
// elements. Empty if they are best left in their order. Both hold as many numbers.
Ints likeliest_axes(const Tensor& original, const Tensor& candidate);

// The candidate's tensor in the original's shape, and a tensor like the original's in the candidate's.
Tensor in_original_layout(const Tensor& candidate, const Ints& axes, const Shape& original_shape);
Tensor in_candidate_layout(const Tensor& original, const Ints& axes, const Shape& candidate_shape);

}  // namespace onnxhone
