#include "ir/convert.h"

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

void decode(const Tensor& source, Tensor& target) {
  const std::byte* from = source.bytes().data();
  const bool wide = is_half(source.type());
  int64_t i = 0;
  for (float& value : target.writable<float>()) {
    value = decode_small_float(source.type(), wide ? load<uint16_t>(from, i) : load<uint8_t>(from, i));
    ++i;
  }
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

Ints to_ints(const Tensor& tensor) { return to_vector<int64_t>(tensor); }
std::vector<double> to_doubles(const Tensor& tensor) { return to_vector<double>(tensor); }
int64_t to_int(const Tensor& tensor) { return to_number<int64_t>(tensor); }
double to_double(const Tensor& tensor) { return to_number<double>(tensor); }

}  // namespace onnxhone
