// Questions about all elements of a constant. They read it a piece at a time, as it may be a large weight.
#pragma once

#include "ir/function_ref.h"
#include "ir/tensor.h"

namespace onnxhone {

// Asks in order, and stops at the first element that fails.
bool all_elements(const Tensor& tensor, FunctionRef<bool(double)> holds);

// NaN is passed over.
double largest_magnitude(const Tensor& tensor);

// For a tensor of floats.
bool all_finite(const Tensor& tensor);

}  // namespace onnxhone
