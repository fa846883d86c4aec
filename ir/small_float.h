// The floating-point types of 16 bits and fewer, which C++20 has no types for.
#pragma once

#include <cstdint>

#include "ir/element_type.h"

namespace onnxhone {

// Cast's attributes `saturate` and `round_mode`.
struct Rounding {
  enum class Direction { up, down, nearest };

  // Whether the 8-bit types turn what is too large into their largest value, or into infinity or NaN.
  bool saturate = true;
  // For float8e8m0 alone. The other types round to nearest, ties to even.
  Direction direction = Direction::up;
};

inline bool is_small_float(ElementType type) { return is_float(type) && stored_bits(type) <= 16; }

// Exact.
float decode_small_float(ElementType type, uint16_t bits);
uint16_t encode_small_float(ElementType type, double value, Rounding rounding = {});

}  // namespace onnxhone
