// The rules of the NPU profile, which docs/npu.md numbers. They may add nodes and enlarge weights.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

// The lowering rules are numbered from 11, in the order of their priority.
inline Stage stage_of_row(int row) { return lowering(row - 11); }

Rules npu_rules();

// These rules without those, or those parts of them, that would undo a lowering.
Rules without_undoing(Rules rules);

Rules npu_simplifying_rules();
Rules npu_channel_step_rules();
Rules npu_arithmetic_rules();
Rules npu_window_rules();
Rules npu_movement_rules();

}  // namespace onnxhone
