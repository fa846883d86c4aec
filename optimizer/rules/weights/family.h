// Rules that move constants into the weights of a neighbour.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules weight_rules();

Rules step_into_producer_rules();
Rules step_into_reader_rules();
Rules padding_rules();
Rules gemm_rules();
Rules layer_chain_rules();
Rules sibling_rules();

}  // namespace onnxhone
