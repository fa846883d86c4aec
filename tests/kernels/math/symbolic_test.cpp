#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

// `s` is {N, 6}, and `u` is two unknown integers.
std::string elements(std::string_view nodes, int64_t constant = 0) {
  return infer(18, text_of("s = Shape(x) ", nodes),
               text_of("float[N,6] x, int64[2] u, int64 c = {", constant, "}"));
}

TEST_CASE("arithmetic carries sizes") {
  CHECK(elements("y = Add(s, c)", 2) == "int64[2] {N + 2,8}");
  CHECK(elements("t = Mul(s, c) y = Sub(t, s)", 3) == "int64[2] {2*N,12}");
  CHECK(elements("t = Neg(s) y = Abs(t)") == "int64[2] {N,6}");
  CHECK(elements("y = Max(s, c, s)", -1) == "int64[2] {N,6}");
  CHECK(elements("y = Min(s, c)", -1) == "int64[2] {-1,-1}");
  CHECK(elements("y = Relu(s)") == "int64[2] {N,6}");
  CHECK(elements(R"(y = Clip(s, "", c))", 0) == "int64[2] {0,0}");
  CHECK(elements("y = Mul(u, c)", 0) == "int64[2] {0,0}");
}

TEST_CASE("a quotient is a floor only where the signs are known") {
  CHECK(elements("y = Div(s, c)", 4) == "int64[2] {floor(N/4),1}");
  CHECK(elements("y = Div(s, c)", -4) == "int64[2] {-floor(N/4),-1}");
  CHECK(elements("t = Sub(s, c) y = Div(t, c)", 4) == "int64[2] {?,0}");
  CHECK(elements("t = Mul(s, c) y = Mod(t, c)", 4) == "int64[2] {0,0}");
  CHECK(elements("t = Sub(s, c) y = Mod<fmod = 1>(t, c)", 8) == "int64[2] {?,-2}");
}

TEST_CASE("what may wrap or fail stays unknown") {
  CHECK(elements("y = Add(s, c)", INT64_MAX) == "int64[2]");
  CHECK(elements("y = Div(s, c)", 0) == "int64[2]");
  CHECK(elements("y = Add(s, u)") == "int64[2]");
}

TEST_CASE("a comparison is settled only if it holds for every size, 0 included") {
  CHECK(elements("y = Equal(s, c)", -1) == "bool[2] {0,0}");
  CHECK(elements("y = Equal(s, c)", 1) == "bool[2] {?,0}");
  CHECK(elements("y = Greater(s, c)", 0) == "bool[2] {?,1}");
  CHECK(elements("y = GreaterOrEqual(s, c)", 0) == "bool[2] {1,1}");
  CHECK(elements("y = Less(s, c)", 0) == "bool[2] {0,0}");
  CHECK(elements("y = LessOrEqual(s, c)", 0) == "bool[2] {?,0}");
}

TEST_CASE("logic and Where use what is settled") {
  CHECK(elements("p = Equal(s, c) y = Where(p, u, s)", -1) == "int64[2] {N,6}");
  CHECK(elements("p = Greater(s, c) y = Where(p, s, c)") == "int64[2] {?,6}");
  CHECK(elements("p = Greater(s, c) q = Equal(u, c) y = Or(p, q)") == "bool[2] {?,1}");
  CHECK(elements("p = Greater(s, c) q = Not(p) y = And(p, q)") == "bool[2] {?,0}");
  CHECK(elements("p = Greater(s, c) y = Xor(p, p)") == "bool[2] {?,0}");
}

}  // namespace
}  // namespace onnxhone::testing
