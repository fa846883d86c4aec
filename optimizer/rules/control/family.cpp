#include "optimizer/rules/control/family.h"

namespace onnxhone {

Rules control_rules() {
  return family("control", {
                               function_rules(),
                               branch_rules(),
                               trip_rules(),
                               loop_state_rules(),
                               invariant_rules(),
                           });
}

}  // namespace onnxhone
