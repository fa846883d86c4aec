#include "ir/small_float.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace onnxhone {
namespace {

// What a format does with the codes past its largest number.
enum class Specials {
  infinity_and_nan,       // as in IEEE 754
  nan,                    // "fn": the last code of each sign is NaN
  nan_for_negative_zero,  // "fnuz"
  none,
};

struct Format {
  int mantissa_bits, bias;
  uint16_t sign, largest;
  Specials specials;
};

Format format_of(ElementType type) {
  switch (type) {
    case ElementType::float16: return {10, 15, 0x8000, 0x7bff, Specials::infinity_and_nan};
    case ElementType::bfloat16: return {7, 127, 0x8000, 0x7f7f, Specials::infinity_and_nan};
    case ElementType::float8e5m2: return {2, 15, 0x80, 0x7b, Specials::infinity_and_nan};
    case ElementType::float8e4m3fn: return {3, 7, 0x80, 0x7e, Specials::nan};
    case ElementType::float8e4m3fnuz: return {3, 8, 0x80, 0x7f, Specials::nan_for_negative_zero};
    case ElementType::float8e5m2fnuz: return {2, 16, 0x80, 0x7f, Specials::nan_for_negative_zero};
    case ElementType::float4e2m1: return {1, 1, 0x8, 0x7, Specials::none};
    default: throw std::logic_error("not a small floating-point type with a sign");
  }
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

int exponent_of(double magnitude) {
  return static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023;
}

uint16_t nan_code(const Format& format, uint16_t sign) {
  switch (format.specials) {
    case Specials::infinity_and_nan: return sign | (format.largest + 1) | 1 << (format.mantissa_bits - 1);
    case Specials::nan: return sign | (format.largest + 1);
    default: return format.sign;
  }
}

// The code of the nearest magnitude, were the exponent unlimited. Codes count up with the magnitudes.
int64_t magnitude_code(const Format& format, double magnitude) {
  const int exponent = std::max(exponent_of(magnitude), 1 - format.bias);
  if (exponent > 2 * format.bias + 2) return format.sign;
  const int64_t steps = std::llrint(magnitude * power_of_two(format.mantissa_bits - exponent));
  return (static_cast<int64_t>(exponent + format.bias - 1) << format.mantissa_bits) + steps;
}

// float8e8m0 is a bare exponent: code c stands for 2^(c - 127), and 255 for NaN.
constexpr int exponent_only_bias = 127;
constexpr uint16_t exponent_only_nan = 255;

uint16_t encode_exponent_only(double value, Rounding rounding) {
  if (std::isnan(value)) return exponent_only_nan;
  const double magnitude = std::abs(value);
  int code = exponent_of(magnitude) + exponent_only_bias;
  if (code >= 0 && code < exponent_only_nan) {
    const double excess = magnitude / power_of_two(exponent_of(magnitude));
    if (rounding.direction == Rounding::Direction::up) code += excess > 1;
    if (rounding.direction == Rounding::Direction::nearest) code += excess >= 1.5;
  }
  const int clamped = std::clamp(code, 0, exponent_only_nan - 1);
  return clamped == code || rounding.saturate ? clamped : exponent_only_nan;
}

}  // namespace

float decode_small_float(ElementType type, uint16_t bits) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  if (type == ElementType::float8e8m0) {
    return bits == exponent_only_nan ? nan : static_cast<float>(power_of_two(bits - exponent_only_bias));
  }
  const Format format = format_of(type);
  if (format.specials == Specials::nan_for_negative_zero && bits == format.sign) return nan;
  const int code = bits & (format.sign - 1);
  const float sign = bits & format.sign ? -1.0F : 1.0F;
  if (code > format.largest) {
    const bool infinite = format.specials == Specials::infinity_and_nan && code == format.largest + 1;
    return std::copysign(infinite ? std::numeric_limits<float>::infinity() : nan, sign);
  }
  const int exponent = std::max(code >> format.mantissa_bits, 1);
  const int steps = code - ((exponent - 1) << format.mantissa_bits);
  return sign * static_cast<float>(steps * power_of_two(exponent - format.bias - format.mantissa_bits));
}

uint16_t encode_small_float(ElementType type, double value, Rounding rounding) {
  if (type == ElementType::float8e8m0) return encode_exponent_only(value, rounding);
  const Format format = format_of(type);
  const uint16_t sign = std::signbit(value) ? format.sign : 0;
  if (std::isnan(value)) return nan_code(format, sign);
  const int64_t code = magnitude_code(format, std::abs(value));
  if (code == 0 && format.specials == Specials::nan_for_negative_zero) return 0;
  if (code <= format.largest) return sign | code;
  if (format.specials == Specials::none || (rounding.saturate && !is_half(type)))
    return sign | format.largest;
  return format.specials == Specials::infinity_and_nan ? sign | (format.largest + 1) : nan_code(format, sign);
}

}  // namespace onnxhone
