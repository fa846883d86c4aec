// Operators that only move elements.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators movement_operators();

}  // namespace onnxhone
