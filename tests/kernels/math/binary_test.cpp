#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

std::string of_ints(std::string_view op, std::string_view type, std::string_view a, std::string_view b) {
  return evaluate(18, text_of("y = ", op, "(a, b)"),
                  text_of(type, "[2] a = {", a, "}, ", type, "[2] b = {", b, "}"));
}

constexpr std::string_view matrix =
    "float[2,2] a = {1, -2, 3, -4}, float[2] b = {10, 20}, float[2,1] c = {1, 2}";

TEST_CASE("operands broadcast to one another") {
  CHECK(evaluate(14, "y = Add(b, c)", matrix) == "float32[2,2] {11,21,12,22}");
  CHECK(evaluate(14, "y = Sub(b, a)", matrix) == "float32[2,2] {9,22,7,24}");
  CHECK(evaluate(14, "y = Mul(a, c)", matrix) == "float32[2,2] {1,-2,6,-8}");
  CHECK(evaluate_in_float64(14, "y = Div(c, b)", matrix) == "float64[2,2] {0.1,0.05,0.2,0.1}");
  CHECK(evaluate(14, "y = Div(a, b)", "int32[0,2] a = {}, int32 b = {0}") == "int32[0,2] {}");
  CHECK(infer(14, "y = Add(a, b)", "float[N,1,3] a, float[M,1] b") == "float32[N,M,3]");
  CHECK(infer(14, "y = Add(a, b)", "float[2] a, float[3] b") == error("do not broadcast"));
}

TEST_CASE("before opset 7 the second operand is placed at an axis") {
  CHECK(evaluate(6, "y = Add<broadcast = 1>(a, b)", matrix) == "float32[2,2] {11,18,13,16}");
  CHECK(evaluate(6, "y = Add<broadcast = 1, axis = 0>(a, b)", matrix) == "float32[2,2] {11,8,23,16}");
  CHECK(evaluate(6, "y = Greater<broadcast = 1, axis = 0>(a, c)", matrix) == "bool[2,2] {0,0,1,0}");
  CHECK(evaluate(6, "y = Add(a, b)", matrix) == error("must be equal"));
  CHECK(evaluate(6, "y = Add<broadcast = 1, axis = 1>(a, c)", matrix) == error("does not fit at axis 1"));
  CHECK(evaluate(6, "y = Add<broadcast = 1>(b, a)", matrix) == error("does not broadcast to"));
}

TEST_CASE("PRelu's slope goes by channel before opset 7, and by the last axis since") {
  constexpr std::string_view inputs = "float[1,2,2] x = {-1, -1, -1, 1}, float[2] slope = {2, 3}";
  CHECK(evaluate(6, "y = PRelu(x, slope)", inputs) == "float32[1,2,2] {-2,-2,-3,1}");
  CHECK(evaluate(7, "y = PRelu(x, slope)", inputs) == "float32[1,2,2] {-2,-3,-2,1}");
  CHECK(evaluate(7, "y = PRelu(slope, x)", inputs) == error("does not broadcast to"));
  CHECK(of_ints("PRelu", "int32", "-2, 2", "3, 3") == "int32[2] {-6,2}");
}

TEST_CASE("Min, Max, Sum and Mean take any number of inputs") {
  CHECK(evaluate(13, "y = Sum(b, b, c)", matrix) == "float32[2,2] {21,41,22,42}");
  CHECK(evaluate(13, "y = Mean(b, b, c, c)", matrix) == "float32[2,2] {5.5,10.5,6,11}");
  CHECK(evaluate(13, "y = Min(b, a, c)", matrix) == "float32[2,2] {1,-2,2,-4}");
  CHECK(evaluate(13, "y = Mean(b)", matrix) == "float32[2] {10,20}");
  CHECK(evaluate(13, "n = Sqrt(a) m = Max(b, n) y = IsNaN(m)", matrix) == "bool[2,2] {0,1,0,1}");
  CHECK(evaluate(7, "y = Max(a, b)", matrix) == error("must be equal"));
  CHECK(of_ints("Max", "uint8", "200, 1", "3, 4") == "uint8[2] {200,4}");
}

TEST_CASE("integer arithmetic wraps, and truncates quotients") {
  CHECK(of_ints("Add", "int32", "2147483647, 1", "1, 1") == "int32[2] {-2147483648,2}");
  CHECK(of_ints("Sub", "uint8", "0, 5", "1, 1") == "uint8[2] {255,4}");
  CHECK(of_ints("Mul", "uint16", "65535, 2", "65535, 3") == "uint16[2] {1,6}");
  CHECK(of_ints("Div", "int32", "-2147483648, -7", "-1, 2") == "int32[2] {-2147483648,-3}");
  CHECK(of_ints("Div", "uint32", "7, 7", "4294967295, 2") == "uint32[2] {0,3}");
  CHECK(of_ints("Div", "int64", "1, 1", "1, 0") == error("division by zero"));
}

TEST_CASE("Mod takes the sign of the divisor, or with fmod that of the dividend") {
  CHECK(of_ints("Mod", "int32", "-7, 7", "3, -3") == "int32[2] {2,-2}");
  CHECK(of_ints("Mod<fmod = 1>", "int32", "-7, -2147483648", "3, -1") == "int32[2] {-1,0}");
  CHECK(of_ints("Mod", "uint8", "1, 1", "1, 0") == error("division by zero"));
  CHECK(evaluate(13, "y = Mod<fmod = 1>(a, c)", "float a = {-7.5}, float c = {2}") == "float32[] {-1.5}");
  CHECK(evaluate(13, "y = Mod(a, c)", matrix) == error("must be 1 for floating-point"));
}

TEST_CASE("Pow gives the same bits however its exponent is laid out") {
  for (const std::string exponent : {"-2", "3", "4", "-0.5"}) {
    const std::string base = "float[4] a = {0.29513893, 1.7, 0.333, 11.1}, ";
    const std::string spelled_out = text_of(exponent, ",", exponent, ",", exponent, ",", exponent);
    CHECK(evaluate(15, "y = Pow(a, b)", text_of(base, "float b = {", exponent, "}")) ==
          evaluate(15, "y = Pow(a, b)", text_of(base, "float[4] b = {", spelled_out, "}")));
  }
}

TEST_CASE("Pow mixes types") {
  const auto power = [](std::string_view inputs) { return evaluate(15, "y = Pow(a, b)", inputs); };
  CHECK(power("float[2] a = {-2, 3}, int64 b = {3}") == "float32[2] {-8,27}");
  CHECK(power("float a = {-1}, int32[2] b = {16777217, 2}") == "float32[2] {-1,1}");
  CHECK(power("int32[2] a = {4, 10}, float b = {0.5}") == "int32[2] {2,3}");
  CHECK(power("int64 a = {3}, uint8 b = {39}") == "int64[] {4052555153018976267}");
  CHECK(power("int32[3] a = {-1, 1, 2}, int32 b = {-3}") == "int32[3] {-1,1,0}");
  CHECK(power("int32 a = {0}, int32 b = {-1}") == error("division by zero"));
}

TEST_CASE("comparisons and logic") {
  CHECK(of_ints("Less", "int8", "-1, 2", "0, 2") == "bool[2] {1,0}");
  CHECK(of_ints("LessOrEqual", "uint64", "3, 2", "0, 2") == "bool[2] {0,1}");
  CHECK(of_ints("Greater", "int64", "3, 2", "0, 2") == "bool[2] {1,0}");
  CHECK(of_ints("GreaterOrEqual", "int16", "-1, 2", "0, 2") == "bool[2] {0,1}");
  CHECK(evaluate(16, "n = Sqrt(a) y = GreaterOrEqual(n, n)", matrix) == "bool[2,2] {1,0,1,0}");
  CHECK(evaluate(19, "y = Equal(a, b)", R"(string[2] a = {"x", "y"}, string b = {"y"})") == "bool[2] {0,1}");
  constexpr std::string_view truths = "bool[2,1] a = {0, 1}, bool[2] b = {0, 1}";
  CHECK(evaluate(13, "y = Equal(a, b)", truths) == "bool[2,2] {1,0,0,1}");
  CHECK(evaluate(13, "y = And(a, b)", truths) == "bool[2,2] {0,0,0,1}");
  CHECK(evaluate(13, "y = Or(a, b)", truths) == "bool[2,2] {0,1,1,1}");
  CHECK(evaluate(13, "y = Xor(a, b)", truths) == "bool[2,2] {0,1,1,0}");
  CHECK(evaluate(13, "y = Not(b)", truths) == "bool[2] {1,0}");
}

TEST_CASE("operations on bits") {
  CHECK(of_ints("BitwiseAnd", "int8", "-1, 6", "5, 3") == "int8[2] {5,2}");
  CHECK(of_ints("BitwiseOr", "int64", "-2, 6", "1, 3") == "int64[2] {-1,7}");
  CHECK(of_ints("BitwiseXor", "uint16", "1, 6", "1, 3") == "uint16[2] {0,5}");
  CHECK(evaluate(18, "y = BitwiseNot(x)", "uint8[2] x = {0, 5}") == "uint8[2] {255,250}");
  CHECK(of_ints(R"(BitShift<direction = "LEFT">)", "uint8", "129, 1", "1, 8") == "uint8[2] {2,0}");
  CHECK(of_ints(R"(BitShift<direction = "RIGHT">)", "uint64", "8, 8", "2, 64") == "uint64[2] {2,0}");
  CHECK(of_ints(R"(BitShift<direction = "UP">)", "uint8", "1, 1", "1, 1") == error("must be \"LEFT\""));
}

TEST_CASE("Where broadcasts all three inputs") {
  const auto where = [](std::string_view choices) {
    return evaluate(16, "y = Where(c, a, b)", text_of("bool[2,1] c = {1, 0}, ", choices));
  };
  CHECK(where("float[2] a = {1, 2}, float b = {9}") == "float32[2,2] {1,2,9,9}");
  CHECK(where("int64 a = {1}, int64[2] b = {8, 9}") == "int64[2,2] {1,1,8,9}");
  CHECK(where("float16 a = {15360}, float16 b = {16384}") == "float16[2,1] {1,2}");
  CHECK(where(R"(string[2] a = {"p", "q"}, string b = {"r"})") == "string[2,2] {p,q,r,r}");
  CHECK(evaluate(16, "y = Where(a, a, a)", matrix) == error("must be bool"));
}

}  // namespace
}  // namespace onnxhone::testing
