#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

TEST_CASE("Constant takes its value from any one attribute") {
  CHECK(evaluate(13, "y = Constant<value = float[2] {1.5, -2}>()") == "float32[2] {1.5,-2}");
  CHECK(evaluate(13, "y = Constant<value_ints = [4, 5]>()") == "int64[2] {4,5}");
  CHECK(evaluate(13, R"(y = Constant<value_string = "a">())") == "string[] {a}");
  CHECK(evaluate_in_float64(13, "y = Constant<value_float = 0.5>()") == "float64[] {0.5}");
  CHECK(evaluate(13, "y = Constant<value_int = 1, value_float = 1.0>()") == error("exactly one attribute"));
}

TEST_CASE("Shape clamps its bounds to the rank") {
  CHECK(evaluate(15, "y = Shape<start = -1, end = 9>(x)", "float[1,2] x = {0, 0}") == "int64[1] {2}");
  CHECK(evaluate(15, "y = Shape<start = 2, end = 1>(x)", "float[1,2] x = {0, 0}") == "int64[0] {}");
}

TEST_CASE("Shape and Size carry symbolic sizes") {
  CHECK(infer(15, "y = Shape(x)", "float[N,3] x") == "int64[2] {N,3}");
  CHECK(infer(15, "y = Shape<start = 1>(x)", "float[N,3] x") == "int64[1] {3}");
  CHECK(infer(15, "y = Size(x)", "float[N,3,M] x") == "int64[] {3*M*N}");
  CHECK(infer(15, "y = Shape(x)", "float[] x") == "int64[?]");
}

}  // namespace
}  // namespace onnxhone::testing
