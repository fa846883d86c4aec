// Rules that remove what is dead, idle, constant or repeated.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules cleanup_rules();

Rules dead_code_rules();
Rules no_op_rules();
Rules folding_rules();
Rules duplicate_rules();

}  // namespace onnxhone
