// Element types, conversion between them, and the text of names.
#include <bit>
#include <cmath>
#include <numeric>

#include <doctest/doctest.h>

#include "ir/convert.h"

namespace onnxhone {
namespace {

using enum ElementType;

TEST_CASE("small floats have their ranges, and round to nearest with ties to even") {
  struct Format {
    ElementType type;
    double least, largest;
  };
  for (const auto [type, least, largest] : {Format{float16, 0x1p-24, 65504},
                                            {bfloat16, 0x1p-133, 0x1.fep127},
                                            {float8e4m3fn, 0x1p-9, 448},
                                            {float8e4m3fnuz, 0x1p-10, 240},
                                            {float8e5m2, 0x1p-16, 57344},
                                            {float8e5m2fnuz, 0x1p-17, 57344},
                                            {float4e2m1, 0.5, 6}}) {
    INFO(to_text(type));
    CHECK(decode_small_float(type, 1) == least);
    const auto last = encode_small_float(type, largest);
    CHECK(decode_small_float(type, last) == largest);
    int wrong = 0;
    for (uint16_t code = 0; code < last; ++code) {
      const double low = decode_small_float(type, code);
      const double middle = (low + decode_small_float(type, code + 1)) / 2;
      wrong += encode_small_float(type, std::nextafter(middle, 0)) != code;
      wrong += encode_small_float(type, middle) != code + code % 2;
      wrong += encode_small_float(type, std::nextafter(middle, HUGE_VAL)) != code + 1;
      wrong += decode_small_float(type, encode_small_float(type, -low)) != -low;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("what is too large saturates only in the 8-bit types, and only if asked to") {
  const auto rounded = [](ElementType type, bool saturate) {
    return decode_small_float(type, encode_small_float(type, -1e6, {.saturate = saturate}));
  };
  CHECK(rounded(float16, true) == -HUGE_VALF);
  CHECK(rounded(float8e5m2, true) == -57344);
  CHECK(rounded(float8e5m2, false) == -HUGE_VALF);
  CHECK(std::isnan(rounded(float8e4m3fn, false)));
}

TEST_CASE("floats are truncated and integers wrap") {
  const Tensor numbers = Tensor::list<float>({-1.9F, 0.5F, 9, 300});
  CHECK(to_ints(converted(numbers, uint8)) == Ints{255, 0, 9, 44});
  CHECK(to_ints(converted(numbers, int4)) == Ints{-1, 0, -7, -4});
  CHECK(to_ints(converted(numbers, boolean)) == Ints{1, 1, 1, 1});
}

TEST_CASE("a tensor may lie at any alignment, and is compared by its bits") {
  const Tensor bytes = Tensor::list<uint8_t>({9, 0, 0, 0, 0x80});
  const Tensor shifted(float32, {}, &bytes.bytes()[1], bytes.owner());
  CHECK_FALSE(shifted.is_aligned());
  CHECK(converted(shifted, float32).is_aligned());
  CHECK(identical(shifted, Tensor::scalar(-0.0F)));
  CHECK(quick_hash(shifted) == quick_hash(Tensor::scalar(-0.0F)));
  CHECK_FALSE(identical(shifted, Tensor::scalar(0.0F)));
  CHECK_THROWS_AS(Tensor(float32, {0, INT64_MAX, 2}), Error);
}

TEST_CASE("names reach the terminal as text") {
  CHECK(printable("é\x1b[0m\xff\xc2\x9b") == R"(é\x1b[0m\xff\xc2\x9b)");
  CHECK(quote(std::string(1000, 'a')).size() < 200);
}

TEST_CASE("tensors of 16-bit floats convert as their single elements do") {
  std::vector<uint16_t> codes(1 << 16);
  std::iota(codes.begin(), codes.end(), 0);
  // Every exponent, with mantissas at and around each place where either type rounds.
  std::vector<uint32_t> patterns;
  for (uint32_t high = 0; high < 1 << 20; ++high) {
    for (const uint32_t low : {0, 1, 0xfff}) patterns.push_back(high << 12 | low);
  }
  const Tensor floats = Tensor::list(patterns).reinterpreted(ElementType::float32);
  for (const ElementType type : {ElementType::float16, ElementType::bfloat16}) {
    const Tensor decoded = converted(Tensor::list(codes).reinterpreted(type), ElementType::float32);
    CHECK(std::ranges::equal(codes, decoded.values<float>(), [&](uint16_t code, float value) {
      return std::bit_cast<uint32_t>(decode_small_float(type, code)) == std::bit_cast<uint32_t>(value);
    }));
    const Tensor encoded = converted(floats, type).reinterpreted(ElementType::uint16);
    CHECK(std::ranges::equal(
        floats.values<float>(), encoded.values<uint16_t>(),
        [&](float value, uint16_t code) { return encode_small_float(type, value) == code; }));
  }
}

}  // namespace
}  // namespace onnxhone
