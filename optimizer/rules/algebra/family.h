// Identities of arithmetic, logic and reductions.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules algebra_rules();

Rules neutral_operand_rules();
Rules broadcast_rules();
Rules unary_pair_rules();
Rules constant_chain_rules();
Rules cast_rules();
Rules clamp_rules();
Rules reduction_rules();

}  // namespace onnxhone
