// The rules of the NPU profile, which docs/npu.md numbers. They may add nodes and enlarge weights.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules npu_rules();

Rules npu_window_rules();
Rules npu_movement_rules();

}  // namespace onnxhone
