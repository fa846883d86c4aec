// Operators that work along axes: reductions, normalizations and sorting.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators reduction_operators();

}  // namespace onnxhone
