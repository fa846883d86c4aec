#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

std::string of_pair(std::string_view op, std::string_view pair) {
  return evaluate(22, text_of("y = ", op, "(x)"), text_of("float[2] x = {", pair, "}"));
}

TEST_CASE("each function of one operand is the one that its name says") {
  CHECK(of_pair("Abs", "-2, 3") == "float32[2] {2,3}");
  CHECK(of_pair("Neg", "-2, 3") == "float32[2] {2,-3}");
  CHECK(of_pair("Sign", "-2, 0") == "float32[2] {-1,0}");
  CHECK(of_pair("Reciprocal", "-2, 0") == "float32[2] {-0.5,inf}");
  CHECK(of_pair("Sqrt", "4, 2") == "float32[2] {2,1.41421}");
  CHECK(of_pair("Exp", "0, 1") == "float32[2] {1,2.71828}");
  CHECK(of_pair("Log", "0, 2") == "float32[2] {-inf,0.693147}");
  CHECK(of_pair("Erf", "0, 1") == "float32[2] {0,0.842701}");
  CHECK(of_pair("Floor", "-1.5, 1.5") == "float32[2] {-2,1}");
  CHECK(of_pair("Ceil", "-1.5, 1.5") == "float32[2] {-1,2}");
  CHECK(of_pair("Round", "-1.5, 2.5") == "float32[2] {-2,2}");
  CHECK(of_pair("Sin", "0, 1") == "float32[2] {0,0.841471}");
  CHECK(of_pair("Cos", "0, 1") == "float32[2] {1,0.540302}");
  CHECK(of_pair("Tan", "0, 1") == "float32[2] {0,1.55741}");
  CHECK(of_pair("Asin", "0, 1") == "float32[2] {0,1.5708}");
  CHECK(of_pair("Acos", "0, 1") == "float32[2] {1.5708,0}");
  CHECK(of_pair("Atan", "0, 1") == "float32[2] {0,0.785398}");
  CHECK(of_pair("Sinh", "0, 1") == "float32[2] {0,1.1752}");
  CHECK(of_pair("Cosh", "0, 1") == "float32[2] {1,1.54308}");
  CHECK(of_pair("Tanh", "0, 1") == "float32[2] {0,0.761594}");
  CHECK(of_pair("Asinh", "0, 1") == "float32[2] {0,0.881374}");
  CHECK(of_pair("Acosh", "1, 2") == "float32[2] {0,1.31696}");
  CHECK(of_pair("Atanh", "0.5, 1") == "float32[2] {0.549306,inf}");
}

TEST_CASE("integers wrap, and keep their type") {
  CHECK(evaluate(13, "y = Abs(x)", "int8[3] x = {-128, -5, 5}") == "int8[3] {-128,5,5}");
  CHECK(evaluate(13, "y = Neg(x)", "int32[2] x = {-2147483648, 5}") == "int32[2] {-2147483648,-5}");
  CHECK(evaluate(13, "y = Sign(x)", "uint8[2] x = {0, 200}") == "uint8[2] {0,1}");
  CHECK(evaluate(9, "y = Erf(x)", "int32[3] x = {-9, 1, 9}") == "int32[3] {-1,0,1}");
  CHECK(evaluate(13, "y = Exp(x)", "int32 x = {1}") == error("int32 is not supported"));
}

TEST_CASE("IsNaN and IsInf classify every floating-point type") {
  constexpr std::string_view inputs = "float[4] a = {-1, 0, 1, 1}, float[4] b = {0, 0, 0, 1}";
  CHECK(evaluate(20, "x = Div(a, b) y = IsNaN(x)", inputs) == "bool[4] {0,1,0,0}");
  CHECK(evaluate(20, "x = Div(a, b) y = IsInf(x)", inputs) == "bool[4] {1,0,1,0}");
  CHECK(evaluate(20, "x = Div(a, b) y = IsInf<detect_negative = 0>(x)", inputs) == "bool[4] {0,0,1,0}");
  CHECK(evaluate(20, "y = IsNaN(x)", "float8e4m3fn[2] x = {127, 126}") == "bool[2] {1,0}");
  CHECK(evaluate(20, "y = IsInf(x)", "float16[2] x = {31744, 15360}") == "bool[2] {1,0}");
}

TEST_CASE("activations follow their formulas") {
  CHECK(of_pair("Relu", "-1, 2") == "float32[2] {0,2}");
  CHECK(of_pair("LeakyRelu", "-1, 2") == "float32[2] {-0.01,2}");
  CHECK(of_pair("ThresholdedRelu", "1, 2") == "float32[2] {0,2}");
  CHECK(of_pair("Elu<alpha = 2.0>", "-1, 2") == "float32[2] {-1.26424,2}");
  CHECK(of_pair("Selu", "-1, 2") == "float32[2] {-1.11133,2.1014}");
  CHECK(of_pair("Celu<alpha = 2.0>", "-1, 2") == "float32[2] {-0.786939,2}");
  CHECK(of_pair("Sigmoid", "-1, 2") == "float32[2] {0.268941,0.880797}");
  CHECK(of_pair("HardSigmoid", "-1, 3") == "float32[2] {0.3,1}");
  CHECK(of_pair("HardSwish", "-1, 4") == "float32[2] {-0.333333,4}");
  CHECK(of_pair("Softplus", "-1, 200") == "float32[2] {0.313262,200}");
  CHECK(of_pair("Softsign", "-1, 3") == "float32[2] {-0.5,0.75}");
  CHECK(of_pair("Mish", "-1, 200") == "float32[2] {-0.303401,200}");
  CHECK(of_pair("Gelu", "-1, 2") == "float32[2] {-0.158655,1.9545}");
  CHECK(of_pair(R"(Gelu<approximate = "tanh">)", "-1, 2") == "float32[2] {-0.158808,1.9546}");
  CHECK(of_pair(R"(Gelu<approximate = "fast">)", "-1, 2") == error("must be \"none\" or \"tanh\""));
  CHECK(of_pair("Shrink<bias = 1.5>", "-1, 0.5") == "float32[2] {0.5,0}");
  CHECK(evaluate(24, "y = Swish<alpha = 2.0>(x)", "double x = {1}") == "float64[] {0.880797}");
  CHECK(evaluate(14, "y = Relu(x)", "int16[2] x = {-1, 2}") == "int16[2] {0,2}");
  CHECK(evaluate(9, "y = Shrink<bias = 1.5>(x)", "int32[3] x = {-4, 0, 4}") == "int32[3] {-2,0,2}");
  CHECK(evaluate(9, "y = Shrink<bias = 2.0>(x)", "int64[2] x = {9007199254740995, -9007199254740995}") ==
        "int64[2] {9007199254740993,-9007199254740993}");
}

TEST_CASE("Clip takes its bounds from attributes or inputs") {
  constexpr std::string_view inputs = "float[3] x = {-2, 1, 9}, float low = {0}, float high = {6}";
  CHECK(evaluate(1, "y = Clip<max = 6.0>(x)", inputs) == "float32[3] {-2,1,6}");
  CHECK(evaluate(6, "y = Clip<min = 0.0>(x)", inputs) == "float32[3] {0,1,9}");
  CHECK(evaluate(13, R"(y = Clip(x, "", high))", inputs) == "float32[3] {-2,1,6}");
  CHECK(evaluate(13, "y = Clip(x, high, low)", inputs) == "float32[3] {0,0,0}");
  CHECK(evaluate(13, "y = Clip(x, x)", inputs) == error("must be a single number"));
  CHECK(evaluate(13, "y = Clip(x, low)", "int8[2] x = {-9, 127}, int8 low = {-1}") == "int8[2] {-1,127}");
}

TEST_CASE("Clip without a bound stops at the type's largest finite number") {
  CHECK(evaluate(13, "y = Clip(x)", "float16[2] x = {31744, 15360}") == "float16[2] {65504,1}");
  CHECK(evaluate(13, "r = Reciprocal(x) y = Clip(r)", "float x = {0}") == "float32[] {3.40282e+38}");
}

}  // namespace
}  // namespace onnxhone::testing
