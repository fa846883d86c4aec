// Questions about all elements of a constant. They read it a piece at a time, as it may be a large weight.
#pragma once

#include <vector>

#include "ir/function_ref.h"
#include "ir/tensor.h"

namespace onnxhone {

// Asks in order, and stops at the first element that fails.
bool all_elements(const Tensor& tensor, FunctionRef<bool(double)> holds);

// NaN is passed over.
double largest_magnitude(const Tensor& tensor);
// The same for each of `count` channels, which take `run` elements each by turns.
std::vector<double> largest_magnitudes(const Tensor& tensor, int64_t count, int64_t run);

// For a tensor of floats.
bool all_finite(const Tensor& tensor);

}  // namespace onnxhone
