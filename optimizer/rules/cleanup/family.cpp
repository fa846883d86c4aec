#include "optimizer/rules/cleanup/family.h"

namespace onnxhone {

Rules cleanup_rules() {
  return family("cleanup", {
                               dead_code_rules(),
                               no_op_rules(),
                               folding_rules(),
                               duplicate_rules(),
                           });
}

}  // namespace onnxhone
