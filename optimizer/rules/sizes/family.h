// Arithmetic on sizes, and the operands that it computes.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules size_rules();

Rules size_operand_rules();
Rules size_source_rules();

}  // namespace onnxhone
