// Rules for chains of operators that only move elements.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules layout_rules();

Rules reshape_chain_rules();
Rules slice_rules();
Rules concat_rules();
Rules phase_rules();
Rules growth_chain_rules();
Rules sequence_rules();
Rules reshaped_arithmetic_rules();
Rules seam_rules();
Rules lookup_rules();

}  // namespace onnxhone
