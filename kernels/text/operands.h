#pragma once

#include "kernels/shape_call.h"

namespace onnxhone {

// Fails if input 0 is shown to hold anything else.
inline void require_strings(const ShapeCall& call) {
  require(!conflict(call.type(0), Type::tensor(ElementType::string)), "the input must hold strings, not ",
          call.type(0));
}

}  // namespace onnxhone
