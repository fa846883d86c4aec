// Fusions into Attention and RotaryEmbedding. `fuse-attention` makes the plainest node that will do, and the
// other rules then draw its surroundings into it.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

// onnxruntime has no kernel for Attention after this opset. It runs the function body, which is slower than
// what was fused.
inline constexpr int last_opset_with_attention_kernel = 24;

Rules attention_rules();

Rules attention_core_rules();
Rules attention_operand_rules();
Rules attention_head_rules();
Rules rotary_rules();

}  // namespace onnxhone
