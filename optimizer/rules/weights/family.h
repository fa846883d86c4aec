// Rules that move constants into the weights of a neighbour.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules weight_rules();

Rules channel_step_rules();
Rules gemm_rules();

}  // namespace onnxhone
