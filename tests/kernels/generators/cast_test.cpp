#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

using enum ElementType;

std::string cast_to(ElementType type, std::string_view attributes = "") {
  return text_of("Cast<to = ", static_cast<int>(type), attributes, ">");
}

std::string cast(std::string_view input, ElementType type, std::string_view attributes = "") {
  return evaluate(25, text_of("y = ", cast_to(type, attributes), "(x)"), input);
}

std::string bit_cast(std::string_view input, ElementType type) {
  return evaluate(26, text_of("y = BitCast<to = ", static_cast<int>(type), ">(x)"), input);
}

TEST_CASE("Cast truncates floats and wraps integers") {
  CHECK(cast("float[2] x = {-1.7, 2.9}", int32) == "int32[2] {-1,2}");
  CHECK(cast("int16 x = {200}", int8) == "int8[] {-56}");
  CHECK(cast("float[3] x = {-0.0, 0.25, 256}", boolean) == "bool[3] {0,1,1}");
  CHECK(cast("float[2] x = {0.1, 70000}", float16) == "float16[2] {0.0999756,inf}");
  CHECK(cast("float[0,2] x = {}", string) == "string[0,2] {}");
  CHECK(cast("float x = {1}", undefined) == error("names no element type"));
  CHECK(cast("float x = {1}", complex64) == error("complex64 is not supported"));
}

TEST_CASE("Cast names its type in a string before opset 6") {
  CHECK(evaluate(1, R"(y = Cast<to = "UINT8">(x))", "float x = {3.5}") == "uint8[] {3}");
  CHECK(evaluate(5, R"(y = Cast<to = "DOUBLE">(x))", "int32 x = {3}") == "float64[] {3}");
  CHECK(evaluate(1, R"(y = Cast<to = "REAL">(x))", "float x = {3.5}") == error("names no element type"));
}

TEST_CASE("Cast to the types of 8 bits and fewer") {
  constexpr std::string_view input = "float[3] x = {1.7, 2.5, 1000}";
  CHECK(cast(input, float8e4m3fn) == "float8e4m3fn[3] {1.75,2.5,448}");
  CHECK(cast(input, float8e4m3fn, ", saturate = 0") == "float8e4m3fn[3] {1.75,2.5,nan}");
  CHECK(cast(input, float4e2m1) == "float4e2m1[3] {1.5,2,6}");
  CHECK(cast(input, float8e8m0) == "float8e8m0[3] {2,4,1024}");
  CHECK(cast(input, float8e8m0, R"(, round_mode = "down")") == "float8e8m0[3] {1,2,512}");
  CHECK(cast(input, float8e8m0, R"(, round_mode = "nearest")") == "float8e8m0[3] {2,2,1024}");
  CHECK(cast(input, float8e8m0, R"(, round_mode = "odd")") == error("\"round_mode\" must be"));
  CHECK(cast(input, int4) == "int4[3] {2,2,-8}");
  CHECK(cast("int32[2] x = {-1, 6}", uint2) == "uint2[2] {3,2}");
}

TEST_CASE("Cast reads and writes strings") {
  constexpr std::string_view texts = R"(string[5] x = {"3.14159265", "1E20", "+INF", "-inf", "NaN"})";
  CHECK(cast(texts, float32) == "float32[5] {3.14159,1e+20,inf,-inf,nan}");
  CHECK(evaluate(13, "t = Cast<to = 1>(x) y = Cast<to = 8>(t)", texts) ==
        "string[5] {3.1415927,1e+20,INF,-INF,NaN}");
  CHECK(cast(R"(string[2] x = {"9007199254740993", " -100.5 "})", int64) ==
        "int64[2] {9007199254740993,-100}");
  CHECK(cast(R"(string x = {"18446744073709551615"})", uint64) == "uint64[] {18446744073709551615}");
  CHECK(cast("uint64 x = {18446744073709551615}", string) == "string[] {18446744073709551615}");
  CHECK(cast("int8[2] x = {-5, 65}", string) == "string[2] {-5,65}");
  CHECK(cast(R"(string x = {"12 monkeys"})", int32) == error("\"12 monkeys\" is not a number"));
  CHECK(cast(R"(string x = {""})", float32) == error("is not a number"));
}

TEST_CASE("CastLike takes the type of its second input") {
  CHECK(evaluate(15, "y = CastLike(x, t)", "float[2] x = {1.5, 2}, int8[0] t = {}") == "int8[2] {1,2}");
  CHECK(infer(15, "y = CastLike(x, t)", "float[N] x, float16[] t") == "float16[N]");
}

TEST_CASE("a float64 run rounds to quantized floats, but not to ordinary ones") {
  CHECK(evaluate_in_float64(21, "y = Cast<to = 10>(x)", "float x = {0.1}") == "float64[] {0.1}");
  CHECK(evaluate_in_float64(21, "y = Cast<to = 19>(x)", "float x = {0.1}") == "float8e5m2[] {0.09375}");
}

TEST_CASE("sizes pass a Cast only where it is shown not to change them") {
  const auto sizes = [](std::string_view nodes, ElementType type) {
    return infer(18, text_of("s = Shape(x) ", nodes, " y = ", cast_to(type), "(t)"),
                 "float[N,300] x, int64 one = {1}");
  };
  CHECK(sizes("t = Abs(s)", int32) == "int32[2] {N,300}");
  CHECK(sizes("t = Abs(s)", int16) == "int16[2] {?,300}");
  CHECK(sizes("t = Abs(s)", uint8) == "uint8[2]");
  CHECK(sizes("t = Mul(s, s)", int32) == "int32[2] {?,90000}");
  CHECK(sizes("t = Sub(s, one)", int32) == "int32[2] {N - 1,299}");
  CHECK(sizes("t = Sub(s, one)", uint64) == "uint64[2] {?,299}");
  CHECK(sizes("t = Cast<to = 6>(s)", int64) == "int64[2] {N,300}");
  CHECK(sizes("t = Cast<to = 1>(s)", int64) == "int64[2]");
  CHECK(sizes("t = Add(s, one)", boolean) == "bool[2] {1,1}");
  CHECK(sizes("t = Cast<to = 9>(s)", int64) == "int64[2] {min(N, 1),1}");
}

TEST_CASE("BitCast keeps the bits") {
  CHECK(bit_cast("float x = {1}", int32) == "int32[] {1065353216}");
  CHECK(bit_cast("uint16[1] x = {15360}", float16) == "float16[1] {1}");
  CHECK(bit_cast("bool[2] x = {0, 1}", uint8) == "uint8[2] {0,1}");
  CHECK(evaluate(26, "t = Cast<to = 22>(x) y = BitCast<to = 21>(t)", "int8 x = {-1}") == "uint4[] {15}");
  CHECK(evaluate(26, "t = Cast<to = 22>(x) y = BitCast<to = 23>(t)", "int8 x = {-1}") == "float4e2m1[] {-6}");
  CHECK(evaluate(26, "t = Cast<to = 21>(x) y = BitCast<to = 22>(t)", "int8 x = {15}") == "int4[] {-1}");
  CHECK(bit_cast("double x = {1}", int32) == error("must have the same number of bits"));
  CHECK(evaluate_in_float64(26, "y = BitCast<to = 6>(x)", "float x = {1}") == "int32[] {1065353216}");
  CHECK(evaluate_in_float64(26, "y = BitCast<to = 1>(x)", "int32 x = {1065353216}") == "float64[] {1}");
}

}  // namespace
}  // namespace onnxhone::testing
