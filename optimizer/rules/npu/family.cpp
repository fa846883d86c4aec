#include "optimizer/rules/npu/family.h"

namespace onnxhone {

Rules npu_rules() { return family("npu", {npu_window_rules(), npu_movement_rules()}); }

}  // namespace onnxhone
