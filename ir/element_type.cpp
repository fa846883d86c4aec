#include "ir/element_type.h"

#include <array>

namespace onnxhone {
namespace {

enum class Family { other, floating, signed_integer, unsigned_integer };

struct Traits {
  std::string_view name;
  int bits;
  Family family;
};

const Traits& traits(ElementType type) {
  using enum Family;
  static constexpr std::array<Traits, element_type_count> table{{
      {"undefined", 0, other},
      {"float32", 32, floating},
      {"uint8", 8, unsigned_integer},
      {"int8", 8, signed_integer},
      {"uint16", 16, unsigned_integer},
      {"int16", 16, signed_integer},
      {"int32", 32, signed_integer},
      {"int64", 64, signed_integer},
      {"string", 0, other},
      {"bool", 8, other},
      {"float16", 16, floating},
      {"float64", 64, floating},
      {"uint32", 32, unsigned_integer},
      {"uint64", 64, unsigned_integer},
      {"complex64", 64, other},
      {"complex128", 128, other},
      {"bfloat16", 16, floating},
      {"float8e4m3fn", 8, floating},
      {"float8e4m3fnuz", 8, floating},
      {"float8e5m2", 8, floating},
      {"float8e5m2fnuz", 8, floating},
      {"uint4", 4, unsigned_integer},
      {"int4", 4, signed_integer},
      {"float4e2m1", 4, floating},
      {"float8e8m0", 8, floating},
      {"uint2", 2, unsigned_integer},
      {"int2", 2, signed_integer},
  }};
  return table[static_cast<size_t>(type)];
}

}  // namespace

ElementType element_type_from_code(int64_t code) {
  if (code < 0 || code >= element_type_count) unsupported("the element type number ", code, " is unknown");
  return static_cast<ElementType>(code);
}

std::string to_text(ElementType type) { return std::string(traits(type).name); }

int stored_bits(ElementType type) { return traits(type).bits; }

int byte_size(ElementType type) {
  return type == ElementType::string ? sizeof(std::string) : (stored_bits(type) + 7) / 8;
}

bool is_float(ElementType type) { return traits(type).family == Family::floating; }

bool is_integer(ElementType type) {
  return is_signed_integer(type) || traits(type).family == Family::unsigned_integer;
}

bool is_signed_integer(ElementType type) { return traits(type).family == Family::signed_integer; }

bool is_half(ElementType type) { return is_float(type) && stored_bits(type) == 16; }

bool is_ordinary_float(ElementType type) { return is_float(type) && stored_bits(type) >= 16; }

}  // namespace onnxhone
