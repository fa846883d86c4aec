// Element types, conversion between them, and the text of names.
#include <cmath>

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

}  // namespace
}  // namespace onnxhone
