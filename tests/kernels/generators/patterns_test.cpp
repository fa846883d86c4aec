#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

std::string range(std::string_view type, std::string_view start, std::string_view limit,
                  std::string_view delta) {
  return evaluate(
      27, "y = Range(a, b, c)",
      text_of(type, " a = {", start, "}, ", type, " b = {", limit, "}, ", type, " c = {", delta, "}"));
}

TEST_CASE("ConstantOfShape fills a shape with its value") {
  constexpr std::string_view sevens = "y = ConstantOfShape<value = int16[1] {7}>(s)";
  CHECK(evaluate(9, sevens, "int64[2] s = {1, 5}") == "int16[1,5] {7,7,7,7,7}");
  CHECK(evaluate(9, sevens, "int64[0] s = {}") == "int16[] {7}");
  CHECK(evaluate(9, sevens, "int64[2] s = {0, 5}") == "int16[0,5] {}");
  CHECK(evaluate(9, "y = ConstantOfShape(s)", "int64[1] s = {2}") == "float32[2] {0,0}");
  CHECK(evaluate_in_float64(9, "y = ConstantOfShape<value = float16[1] {15360}>(s)", "int64[1] s = {2}") ==
        "float64[2] {1,1}");
  CHECK(evaluate(9, sevens, "int64[1] s = {-1}") == error("negative size"));
  CHECK(evaluate(9, sevens, "float[1] s = {1}") == error("must be a list of int64"));
  CHECK(evaluate(9, "y = ConstantOfShape<value = float[0] {}>(s)", "int64[1] s = {1}") ==
        error("one element"));
}

TEST_CASE("ConstantOfShape takes symbolic sizes, and gives known elements") {
  constexpr std::string_view ones = "s = Shape(x) y = ConstantOfShape<value = int64[1] {1}>(s)";
  CHECK(infer(13, ones, "float[N,3] x") == "int64[N,3]");
  CHECK(infer(13, ones, "float[3] x") == "int64[3] {1,1,1}");
  CHECK(infer(13, "y = ConstantOfShape(s)", "int64[2] s") == "float32[?,?]");
  CHECK(infer(13, "y = ConstantOfShape(s)", "int64[N] s") == "float32[...]");
}

TEST_CASE("EyeLike sets one diagonal") {
  constexpr std::string_view matrix = "int32[2,3] x = {9, 9, 9, 9, 9, 9}";
  CHECK(evaluate(9, "y = EyeLike(x)", matrix) == "int32[2,3] {1,0,0,0,1,0}");
  CHECK(evaluate(9, "y = EyeLike<k = 2, dtype = 10>(x)", matrix) == "float16[2,3] {0,0,1,0,0,0}");
  CHECK(evaluate(9, "y = EyeLike<k = -1>(x)", matrix) == "int32[2,3] {0,0,0,1,0,0}");
  CHECK(evaluate(9, "y = EyeLike<k = -9223372036854775807>(x)", matrix) == "int32[2,3] {0,0,0,0,0,0}");
  CHECK(evaluate(9, "y = EyeLike<dtype = 8>(x)", matrix) == error("cannot be of type string"));
  CHECK(infer(9, "y = EyeLike(x)", "float[N,M] x") == "float32[N,M]");
  CHECK(infer(9, "y = EyeLike(x)", "float[N] x") == error("must have rank 2"));
}

TEST_CASE("OneHot marks the class of each index") {
  constexpr std::string_view inputs = "int64[3] i = {0, -1, 2}, float d = {2.5}, int8[2] v = {3, 7}";
  CHECK(evaluate(11, "y = OneHot(i, d, v)", inputs) == "int8[3,2] {7,3,3,7,3,3}");
  CHECK(evaluate(11, "y = OneHot<axis = 0>(i, d, v)", inputs) == "int8[2,3] {7,3,3,3,7,3}");
  CHECK(evaluate(9, "y = OneHot(i, d, v)", inputs) == "int8[3,2] {7,3,3,3,3,3}");
  CHECK(evaluate(11, "y = OneHot(i, d, v)",
                 R"(float i = {1}, int32[1] d = {2}, string[2] v = {"no", "yes"})") == "string[2] {no,yes}");
  CHECK(evaluate(11, "y = OneHot<axis = 2>(i, d, v)", inputs) == error("axis"));
  CHECK(evaluate(11, "y = OneHot(i, i, v)", inputs) == error("\"depth\" must be a single number"));
  CHECK(evaluate(11, "y = OneHot(i, d, i)", inputs) == error("must be [off, on]"));
  CHECK(evaluate(11, "n = Neg(d) y = OneHot(i, n, v)", inputs) == error("must not be negative"));
  CHECK(infer(11, "d = Size(x) y = OneHot(i, d, v)", "float[C] x, int64[N] i, float[2] v") == "float32[N,C]");
}

TEST_CASE("Range counts up to its limit") {
  CHECK(range("int16", "10", "4", "-4") == "int16[2] {10,6}");
  CHECK(range("int32", "3", "3", "1") == "int32[0] {}");
  CHECK(range("float", "1", "2", "0.375") == "float32[3] {1,1.375,1.75}");
  CHECK(range("float", "2", "1", "1") == "float32[0] {}");
  CHECK(range("float16", "15360", "16896", "15360") == "float16[2] {1,2}");
  CHECK(range("int64", "-9223372036854775807", "9223372036854775807", "9223372036854775807") ==
        "int64[2] {-9223372036854775807,0}");
  CHECK(range("int64", "-9223372036854775807", "9223372036854775807", "1") == error("too long"));
  CHECK(range("float", "0", "1e30", "1") == error("too long"));
  CHECK(range("int32", "0", "1", "0") == error("must not be 0"));
  CHECK(range("double", "0", "1", "0") == error("must not be 0"));
  CHECK(evaluate(11, "n = Sqrt(a) y = Range(a, n, a)", "float a = {-1}") == error("undefined"));
}

TEST_CASE("Range has a symbolic length, which is never negative") {
  const auto length = [](std::string_view nodes) {
    return infer(11, text_of("n = Size(x) ", nodes),
                 "float[N] x, float f, int64 u, int64 zero = {0}, int64 one = {1}, int64 two = {2}");
  };
  CHECK(length("y = Range(zero, n, one)") == "int64[N]");
  CHECK(length("y = Range(zero, n, two)") == "int64[floor((N + 1)/2)]");
  CHECK(length("y = Range(two, n, one)") == "int64[max(N - 2, 0)]");
  CHECK(length("back = Neg(one) y = Range(n, zero, back)") == "int64[N]");
  CHECK(length("end = Add(n, two) y = Range(n, end, one)") == "int64[2] {N,N + 1}");
  CHECK(length("y = Range(zero, u, one)") == "int64[?]");
  CHECK(length("y = Range(f, f, f)") == "float32[?]");
}

}  // namespace
}  // namespace onnxhone::testing
