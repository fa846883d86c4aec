#pragma once

#include "ir/element_type.h"

namespace onnxhone {

// The bits of an ordinary float's significand, or of an integer's magnitude.
inline int digits(ElementType type) {
  using enum ElementType;
  switch (type) {
    case boolean: return 1;
    case bfloat16: return 8;
    case float16: return 11;
    case float32: return 24;
    case float64: return 53;
    default: return stored_bits(type) - is_signed_integer(type);
  }
}

}  // namespace onnxhone
