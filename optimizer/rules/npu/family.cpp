#include "optimizer/rules/npu/family.h"

namespace onnxhone {

Rules npu_rules() {
  return family("npu", {npu_simplifying_rules(), npu_channel_step_rules(), npu_arithmetic_rules(),
                        npu_window_rules(), npu_movement_rules()});
}

}  // namespace onnxhone
