// Rules that merge Transposes, and move them to where they cancel or cost less.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules transpose_rules();

Rules transpose_chain_rules();
Rules transpose_move_rules();
Rules transpose_product_rules();
Rules transpose_reshape_rules();

}  // namespace onnxhone
