// Fusions into Attention and RotaryEmbedding. `fuse-attention` makes the plainest node that will do, and the
// other rules then draw its surroundings into it.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules attention_rules();

Rules attention_core_rules();
Rules attention_operand_rules();
Rules attention_head_rules();
Rules rotary_rules();

}  // namespace onnxhone
