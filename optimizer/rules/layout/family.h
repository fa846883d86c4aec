// Rules for chains of operators that only move elements.
#pragma once

#include "optimizer/rule.h"

namespace onnxhone {

Rules layout_rules();

Rules reshape_chain_rules();

}  // namespace onnxhone
