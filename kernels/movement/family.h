// Operators that only move elements.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators movement_operators();

Operators col2im_operators();
Operators gather_operators();
Operators pad_operators();
Operators repeat_operators();
Operators reshape_operators();
Operators scatter_operators();
Operators select_operators();
Operators slice_operators();
Operators split_operators();
Operators transpose_operators();

}  // namespace onnxhone
