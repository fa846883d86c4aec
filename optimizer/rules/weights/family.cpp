#include "optimizer/rules/weights/family.h"

namespace onnxhone {

Rules weight_rules() {
  return family("weights", {
                               channel_step_rules(),
                               gemm_rules(),
                           });
}

}  // namespace onnxhone
