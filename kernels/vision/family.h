// Operators that read an image at positions which another input gives.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators vision_operators();

Operators affine_grid_operators();
Operators deform_conv_operators();
Operators grid_sample_operators();
Operators region_operators();

}  // namespace onnxhone
