// Attention, and the other layers that mix the tokens of a sequence.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators attention_operators();

Operators causal_convolution_operators();
Operators flex_operators();
Operators group_query_operators();
Operators linear_attention_operators();
Operators multi_head_operators();
Operators rotary_operators();
Operators standard_attention_operators();

}  // namespace onnxhone
