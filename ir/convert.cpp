#include "ir/convert.h"

#include <array>
#include <bit>
#include <cstring>
#include <limits>

namespace onnxhone {
namespace {

template <class T>
T load(const std::byte* data, int64_t index) {
  T value;
  std::memcpy(&value, data + index * sizeof(T), sizeof(T));
  return value;
}

// A float that no 64-bit integer holds gives what x86 gives, so that runtimes there agree with us.
template <class To, class From>
To convert_number(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if (std::is_same_v<To, int32_t> && !(value > -0x1p31 - 1 && value < 0x1p31))
      return std::numeric_limits<To>::min();
    if (value >= -0x1p63 && value < 0x1p63) return static_cast<To>(static_cast<int64_t>(value));
    if (std::is_same_v<To, uint64_t> && value > 0 && value < 0x1p64) return static_cast<To>(value);
    return static_cast<To>(std::numeric_limits<int64_t>::min());
  } else {
    return static_cast<To>(value);
  }
}

// 4-bit and 2-bit integers lie in memory as the 8-bit type of their sign.
ElementType native_type(ElementType type) {
  if (!is_integer(type) || stored_bits(type) >= 8) return type;
  return is_signed_integer(type) ? ElementType::int8 : ElementType::uint8;
}

void wrap_to_stored_bits(Tensor& target) {
  const int spare = 8 - stored_bits(target.type());
  const bool is_signed = is_signed_integer(target.type());
  for (std::byte& byte : target.writable_bytes()) {
    const std::byte high = byte << spare;
    byte = is_signed ? static_cast<std::byte>(static_cast<int8_t>(high) >> spare) : high >> spare;
  }
}

void convert_native(const Tensor& source, Tensor& target) {
  const std::byte* from = source.bytes().data();
  dispatch(numbers | booleans, native_type(source.type()), [&]<class From>() {
    dispatch(numbers | booleans, native_type(target.type()), [&]<class To>() {
      To* to = reinterpret_cast<To*>(target.writable_bytes().data());
      for (int64_t i = 0, count = source.size(); i < count; ++i)
        to[i] = convert_number<To>(load<From>(from, i));
    });
  });
  if (stored_bits(target.type()) < 8) wrap_to_stored_bits(target);
}

// Models of 16-bit floats have billions of them, so these four do by their bits what small_float.h does in
// general. Every NaN becomes the quiet one of its sign.
constexpr uint32_t sign_bit = 0x8000'0000, infinity_bits = 0x7f80'0000, nan_bits = 0x7fc0'0000;

// A choice that is no branch, which would keep the loop from being vectorized.
uint32_t choose(bool condition, uint32_t yes, uint32_t no) {
  return no ^ ((yes ^ no) & -uint32_t{condition});
}

uint32_t from_bfloat16(uint32_t half) {
  const uint32_t sign = half << 16 & sign_bit, magnitude = half << 16 & ~sign_bit;
  return sign | choose(magnitude > infinity_bits, nan_bits, magnitude);
}

uint32_t to_bfloat16(uint32_t bits) {
  const uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
  return choose((bits & ~sign_bit) > infinity_bits, (bits & sign_bit) | nan_bits, rounded) >> 16;
}

// The biases of the two exponents differ by 112, and a subnormal float16 counts steps of 2^-24.
uint32_t from_float16(uint32_t half) {
  const int code = static_cast<int>(half & 0x7fff);
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(code) * 0x1p-24F);
  const uint32_t finite = choose(code < 0x400, subnormal, (code << 13) + (112 << 23));
  return (half << 16 & sign_bit) |
         choose(code < 0x7c00, finite, choose(code == 0x7c00, infinity_bits, nan_bits));
}

uint32_t to_float16(uint32_t bits) {
  const uint32_t magnitude = bits & ~sign_bit;
  // The last bit of 0.5 is worth 2^-24, so the sum does the rounding.
  const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ff;
  const uint32_t normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const uint32_t finite = choose(magnitude < std::bit_cast<uint32_t>(0x1p-14F), subnormal, normal);
  const uint32_t special = choose(magnitude > infinity_bits, 0x7e00, 0x7c00);
  return (bits & sign_bit) >> 16 | choose(magnitude < std::bit_cast<uint32_t>(0x1p16F), finite, special);
}

// In blocks of a fixed length, which the compiler vectorizes.
template <class From, class To, uint32_t (*convert)(uint32_t)>
[[gnu::flatten]] void convert_bits(const Tensor& source, Tensor& target) {
  constexpr int64_t block = 256;
  std::array<From, block> from{};
  std::array<To, block> to{};
  for (int64_t first = 0; first < source.size(); first += block) {
    const int64_t count = std::min(block, source.size() - first);
    std::memcpy(from.data(), source.bytes().data() + first * sizeof(From), count * sizeof(From));
    for (int64_t i = 0; i < block; ++i) to[i] = static_cast<To>(convert(from[i]));
    std::memcpy(target.writable_bytes().data() + first * sizeof(To), to.data(), count * sizeof(To));
  }
}

void decode(const Tensor& source, Tensor& target) {
  if (source.type() == ElementType::float16)
    return convert_bits<uint16_t, uint32_t, from_float16>(source, target);
  if (source.type() == ElementType::bfloat16)
    return convert_bits<uint16_t, uint32_t, from_bfloat16>(source, target);
  const std::byte* from = source.bytes().data();
  for (int64_t i = 0; float& value : target.writable<float>())
    value = decode_small_float(source.type(), load<uint8_t>(from, i++));
}

void encode(const Tensor& source, Tensor& target, Rounding rounding) {
  const bool wide = is_half(target.type());
  std::byte* to = target.writable_bytes().data();
  for (const double value : source.values<double>()) {
    const uint16_t bits = encode_small_float(target.type(), value, rounding);
    *to++ = static_cast<std::byte>(bits);
    if (wide) *to++ = static_cast<std::byte>(bits >> 8);
  }
}

// Small floats pass through a wider type, a piece at a time.
void convert_small_floats(const Tensor& source, Tensor& target, Rounding rounding) {
  using enum ElementType;
  if (target.type() == float32) return decode(source, target);
  if (source.type() == float32 && target.type() == float16)
    return convert_bits<uint32_t, uint16_t, to_float16>(source, target);
  if (source.type() == float32 && target.type() == bfloat16)
    return convert_bits<uint32_t, uint16_t, to_bfloat16>(source, target);
  constexpr int64_t piece = 4096;
  for (int64_t first = 0; first < source.size(); first += piece) {
    const Shape shape{std::min(piece, source.size() - first)};
    Tensor from = source.part(first, shape);
    Tensor to = target.part(first, shape);
    if (is_small_float(from.type())) {
      Tensor decoded(ElementType::float32, shape);
      decode(from, decoded);
      from = std::move(decoded);
    }
    if (is_small_float(to.type())) {
      encode(converted(from, ElementType::float64), to, rounding);
    } else {
      convert_native(from, to);
    }
  }
}

template <class T>
std::vector<T> to_vector(const Tensor& tensor) {
  std::vector<T> values(tensor.size());
  Tensor view(element_type_of<T>(), {tensor.size()}, values.data(), nullptr);
  convert_into(tensor, view);
  return values;
}

template <class T>
T to_number(const Tensor& tensor) {
  require(tensor.size() == 1, "expected a single number, not ", tensor);
  return to_vector<T>(tensor).front();
}

}  // namespace

void convert_into(const Tensor& source, Tensor& target, Rounding rounding) {
  if (source.size() != target.size()) throw std::logic_error("conversion between tensors of different sizes");
  if (source.type() != target.type()) {
    const bool small = is_small_float(source.type()) || is_small_float(target.type());
    small ? convert_small_floats(source, target, rounding) : convert_native(source, target);
  } else if (source.type() == ElementType::string) {
    std::ranges::copy(source.values<std::string>(), target.writable<std::string>().begin());
  } else {
    std::ranges::copy(source.bytes(), target.writable_bytes().begin());
  }
}

Tensor converted(const Tensor& source, ElementType type) {
  if (source.type() == type && source.is_aligned()) return source;
  Tensor target(type, source.shape());
  convert_into(source, target);
  return target;
}

Tensor copy_of(const Tensor& source) {
  Tensor copy(source.type(), source.shape());
  convert_into(source, copy);
  return copy;
}

Ints to_ints(const Tensor& tensor) { return to_vector<int64_t>(tensor); }
std::vector<double> to_doubles(const Tensor& tensor) { return to_vector<double>(tensor); }
int64_t to_int(const Tensor& tensor) { return to_number<int64_t>(tensor); }
double to_double(const Tensor& tensor) { return to_number<double>(tensor); }

}  // namespace onnxhone
