// Matrix products, convolutions and pools.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators linear_operators();

}  // namespace onnxhone
