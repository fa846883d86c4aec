#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "ir/error.h"

namespace onnxhone {

// Numbered as in TensorProto.DataType.
enum class ElementType : uint8_t {
  undefined,
  float32,
  uint8,
  int8,
  uint16,
  int16,
  int32,
  int64,
  string,
  boolean,
  float16,
  float64,
  uint32,
  uint64,
  complex64,
  complex128,
  bfloat16,
  float8e4m3fn,
  float8e4m3fnuz,
  float8e5m2,
  float8e5m2fnuz,
  uint4,
  int4,
  float4e2m1,
  float8e8m0,
  uint2,
  int2,
};
inline constexpr int element_type_count = static_cast<int>(ElementType::int2) + 1;

// The type with this number in a file or in an attribute such as Cast's `to`.
ElementType element_type_from_code(int64_t code);
std::string to_text(ElementType type);

// Bits per element in a file, where types below 8 bits are packed. 0 for strings.
int stored_bits(ElementType type);
// Bytes per element in memory, where types below 8 bits take a byte each, sign-extended if signed integers.
int byte_size(ElementType type);

bool is_float(ElementType type);
bool is_integer(ElementType type);
bool is_signed_integer(ElementType type);
// float16 or bfloat16.
bool is_half(ElementType type);
// float16, bfloat16, float32 or float64: the types that models compute in, unlike the quantized floats.
bool is_ordinary_float(ElementType type);

template <class T>
consteval ElementType element_type_of() {
  using enum ElementType;
  if (std::is_same_v<T, float>) return float32;
  if (std::is_same_v<T, double>) return float64;
  if (std::is_same_v<T, bool>) return boolean;
  if (std::is_same_v<T, std::string>) return string;
  if (std::is_same_v<T, int8_t>) return int8;
  if (std::is_same_v<T, int16_t>) return int16;
  if (std::is_same_v<T, int32_t>) return int32;
  if (std::is_same_v<T, int64_t>) return int64;
  if (std::is_same_v<T, uint8_t>) return uint8;
  if (std::is_same_v<T, uint16_t>) return uint16;
  if (std::is_same_v<T, uint32_t>) return uint32;
  if (std::is_same_v<T, uint64_t>) return uint64;
  throw "no ONNX element type is this C++ type";
}

template <class... Ts>
struct Types {};

template <class... As, class... Bs>
constexpr Types<As..., Bs...> operator|(Types<As...> /*first*/, Types<Bs...> /*second*/) {
  return {};
}

inline constexpr Types<float, double> floats;
inline constexpr Types<int8_t, int16_t, int32_t, int64_t> signed_integers;
inline constexpr Types<uint8_t, uint16_t, uint32_t, uint64_t> unsigned_integers;
inline constexpr auto integers = signed_integers | unsigned_integers;
inline constexpr auto numbers = floats | integers;
inline constexpr Types<bool> booleans;
inline constexpr Types<std::string> strings;

// Calls `body.operator()<T>()` with the one of `Ts` that `type` names:
//   dispatch(floats, x.type(), [&]<class T>() { ... });
template <class... Ts, class Body>
void dispatch(Types<Ts...> /*types*/, ElementType type, const Body& body) {
  const bool found = ((type == element_type_of<Ts>() && (body.template operator()<Ts>(), true)) || ...);
  if (!found) unsupported("the element type ", type, " is not supported here");
}

}  // namespace onnxhone
