// Rules for local functions, If, Loop and Scan.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules control_rules();

Rules function_rules();
Rules branch_rules();
Rules trip_rules();
Rules loop_state_rules();
Rules invariant_rules();

}  // namespace onnxhone
