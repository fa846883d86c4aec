// Operators that work along axes: reductions, normalizations and sorting.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators reduction_operators();

Operators batch_normalization_operators();
Operators cumulative_operators();
Operators normalization_operators();
Operators ranking_operators();
Operators reduce_operators();
Operators row_normalization_operators();
Operators softmax_operators();

}  // namespace onnxhone
