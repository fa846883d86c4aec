// Formulas that a standard operator computes.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules fusion_rules();

Rules activation_rules();
Rules normalization_rules();

}  // namespace onnxhone
