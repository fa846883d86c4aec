#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

constexpr std::string_view three = "int32[1] a = {1}, int32[2] b = {2, 3}, int32 c = {4}";
constexpr std::string_view matrix = "float[2,3] x = {1, 2, 3, 4, 5, 6}";

// Runs `node` on s = (a, b), c and the position p.
std::string at_position(std::string_view node, int position) {
  return evaluate(11, text_of("s = SequenceConstruct(a, b) ", node),
                  text_of(three, ", int32 p = {", position, "}"));
}

TEST_CASE("Positions count from either end, and only an insertion may name the end itself") {
  CHECK(at_position("y = SequenceAt(s, p)", -2) == "int32[1] {1}");
  CHECK(at_position("y = SequenceErase(s, p)", -2) == "(int32[2] {2,3})");
  CHECK(at_position("y = SequenceErase(s)", 0) == "(int32[1] {1})");
  CHECK(at_position("y = SequenceInsert(s, c, p)", -1) == "(int32[1] {1}, int32[] {4}, int32[2] {2,3})");
  CHECK(at_position("y = SequenceInsert(s, c, p)", 2) == "(int32[1] {1}, int32[2] {2,3}, int32[] {4})");
  for (const char* node : {"y = SequenceAt(s, p)", "y = SequenceErase(s, p)", "y = SequenceInsert(s, c, p)"})
    CHECK(at_position(node, -3) == error("position -3 is out of range for a sequence of length 2"));
  CHECK(at_position("y = SequenceAt(s, p)", 2) == error("out of range"));
  CHECK(at_position("y = SequenceErase(s, p)", 2) == error("out of range"));
  CHECK(at_position("y = SequenceInsert(s, c, p)", 3) == error("out of range"));
  CHECK(at_position("y = SequenceAt(s, b)", 0) == error("a single int32 or int64"));
  CHECK(evaluate(11, "s = SequenceEmpty() y = SequenceErase(s)") == error("of length 0"));
}

TEST_CASE("A sequence has one element type, even while it is empty") {
  CHECK(evaluate(11, "s = SequenceEmpty<dtype = 6>() y = SequenceInsert(s, c)", three) == "(int32[] {4})");
  CHECK(evaluate(11, "s = SequenceEmpty() y = SequenceInsert(s, c)", three) ==
        error("a sequence of float32 cannot hold a tensor of int32"));
  CHECK(evaluate(11, "y = SequenceConstruct(x, c)", text_of(matrix, ", ", three)) == error("cannot hold"));
  CHECK(evaluate(11, "y = SequenceEmpty<dtype = 0>()") == error("no element type"));
  CHECK(evaluate(11, "y = SequenceLength(c)", three) == error("expected a sequence"));
  CHECK(infer(11, "y = SequenceLength(x)", "float[2] x") == error("expected a sequence"));
}

TEST_CASE("Items are neither changed by their readers nor by later versions of their sequence") {
  CHECK(evaluate(11, R"(n = Neg(a) s = SequenceConstruct(n) t = SequenceErase(s) i = SequenceLength(t)
      first = SequenceAt(s, i) m = Neg(first) y = SequenceInsert(s, m))",
                 three) == "(int32[1] {-1}, int32[1] {1})");
}

TEST_CASE("The item type is what all items share") {
  constexpr std::string_view inputs = "float[N,2] a, float[N,3] b, int64 i";
  CHECK(infer(11, "y = SequenceConstruct(a, b)", inputs) == "sequence<float32[N,?]>");
  CHECK(infer(11, "s = SequenceEmpty() y = SequenceInsert(s, a)", inputs) == "sequence<float32[N,2]>");
  CHECK(infer(11, "s = SequenceConstruct(a) t = SequenceInsert(s, b) y = SequenceAt(t, i)", inputs) ==
        "float32[N,?]");
  CHECK(infer(11, "y = SequenceInsert(s, a)", text_of(inputs, ", seq(float[]) s")) ==
        "sequence<float32[...]>");
}

TEST_CASE("A name in a declared sequence type is not one size") {
  CHECK(infer(11, "y = SequenceAt(s, i)", "seq(float[N,2]) s, int64 i") == "float32[?,2]");
  CHECK(infer(18, "y = OptionalGetElement(o)", "optional(seq(float[N])) o") == "sequence<float32[?]>");
  CHECK(infer(18, "y = OptionalGetElement(o)", "optional(float[N]) o") == "float32[N]");
}

TEST_CASE("SplitToSequence cuts by one, by a size, or by a list") {
  const auto split = [](std::string_view sizes) {
    return evaluate(11, "y = SplitToSequence<axis = -1, keepdims = 0>(x, n)", text_of(matrix, ", ", sizes));
  };
  CHECK(evaluate(11, "y = SplitToSequence<keepdims = 0>(x)", matrix) ==
        "(float32[3] {1,2,3}, float32[3] {4,5,6})");
  CHECK(split("int64 n = {1}") == "(float32[2] {1,4}, float32[2] {2,5}, float32[2] {3,6})");
  CHECK(split("int32 n = {2}") == "(float32[2,2] {1,2,4,5}, float32[2,1] {3,6})");
  CHECK(split("int64 n = {9223372036854775807}") == "(float32[2,3] {1,2,3,4,5,6})");
  CHECK(split("int64[2] n = {0, 3}") == "(float32[2,0] {}, float32[2,3] {1,2,3,4,5,6})");
  CHECK(split("int64 n = {0}") == error("must be positive"));
  CHECK(split("int64[2] n = {-1, 4}") == error("must not be negative"));
  CHECK(split("int64[1] n = {2}") == error("do not add up to 3"));
  CHECK(split("int64[1,1] n = {3}") == error("a scalar or a list"));
  CHECK(evaluate(11, "y = SplitToSequence(x)", R"(string[2] x = {"a", "b"})") ==
        "(string[1] {a}, string[1] {b})");
  CHECK(evaluate(11, "y = SplitToSequence(x)", "float[0,2] x = {}") == "()");
  CHECK(evaluate(11, "y = SplitToSequence(x)", "float[1099511627776,0] x = {}") == error("limit"));
  CHECK(evaluate(11, "y = SplitToSequence(x)", "float x = {1}") == error("axis"));
}

TEST_CASE("SplitToSequence claims a size only if every part has it") {
  const auto split = [](std::string_view inputs) { return infer(11, "y = SplitToSequence(x, n)", inputs); };
  CHECK(split("float[6,M] x, int64 n = {2}") == "sequence<float32[2,M]>");
  CHECK(split("float[5,M] x, int64 n = {2}") == "sequence<float32[?,M]>");
  CHECK(split("float[5,M] x, int64 n = {8}") == "sequence<float32[5,M]>");
  CHECK(split("float[N] x, int64 n = {2}") == "sequence<float32[?]>");
  CHECK(split("float[N] x, int64 n = {1}") == "sequence<float32[1]>");
  CHECK(split("float[N] x, int64[2] n = {3, 3}") == "sequence<float32[3]>");
  CHECK(split("float[N] x, int64[2] n = {3, 4}") == "sequence<float32[?]>");
  CHECK(split("float[4] x, int64 n") == "sequence<float32[?]>");
  CHECK(split("float[4] x, int64[2] n") == "sequence<float32[?]>");
  CHECK(infer(11, "y = SplitToSequence<keepdims = 0>(x)", "float[N,M] x") == "sequence<float32[M]>");
  CHECK(infer(11, "y = SplitToSequence<keepdims = 0>(x, n)", "float[N,M] x, int64 n = {1}") ==
        "sequence<float32[M]>");
  CHECK(infer(11, "y = SplitToSequence<keepdims = 0>(x, n)", "float[N,M] x, int64 n") ==
        "sequence<float32[...]>");
}

TEST_CASE("ConcatFromSequence joins on an old axis or a new one") {
  const auto concat = [](std::string_view items, std::string_view attributes) {
    return evaluate(
        11, text_of("s = SequenceConstruct(", items, ") y = ConcatFromSequence<", attributes, ">(s)"), three);
  };
  CHECK(concat("a, b", "axis = -1") == "int32[3] {1,2,3}");
  CHECK(concat("b, b", "axis = -1, new_axis = 1") == "int32[2,2] {2,2,3,3}");
  CHECK(concat("c", "axis = 0, new_axis = 1") == "int32[1] {4}");
  CHECK(concat("a, b", "axis = 0, new_axis = 1") == error("cannot be joined"));
  CHECK(concat("a, c", "axis = 0") == error("cannot be joined"));
  CHECK(concat("c, c", "axis = 0") == error("axis"));
  CHECK(evaluate(11, "s = SequenceEmpty() y = ConcatFromSequence<axis = 0>(s)") == error("is empty"));
  CHECK(infer(11, "s = SequenceConstruct(x, x) y = ConcatFromSequence<axis = 1, new_axis = 1>(s)",
              "float[N,3] x") == "float32[N,?,3]");
}

TEST_CASE("SequenceMap pairs items, and passes tensors whole") {
  const auto map = [](std::string_view arguments) {
    return evaluate(17,
                    text_of(R"(s = SequenceConstruct(a, b) t = SequenceConstruct(a) e = SequenceErase(t)
        y = SequenceMap<body = f (p, q) => (r) {sum = Add(p, q) r = Mul(sum, c)}>()",
                            arguments, ")"),
                    three);
  };
  CHECK(map("s, s") == "(int32[1] {8}, int32[2] {16,24})");
  CHECK(map("s, a") == "(int32[1] {8}, int32[2] {12,16})");
  CHECK(map("e, a") == "()");
  CHECK(map("s, t") == error("input 1 is a sequence of length 1, but input 0 has length 2"));
  CHECK(map("a, s") == error("expected a sequence"));
  CHECK(map("s") == error("must have 1 inputs"));
}

TEST_CASE("SequenceMap over no items gives the type that its body would") {
  CHECK(evaluate(17, R"(e = SequenceEmpty() m = SequenceMap<body = f (p) => (r) {r = Cast<to = 7>(p)}>(e)
      y = SequenceInsert(m, c))",
                 three) == error("a sequence of int64 cannot hold"));
}

TEST_CASE("A size that the body of SequenceMap finds is not shared by the items") {
  const auto sizes = [](std::string_view body) {
    return infer(17, text_of("m = SequenceMap<body = f (p, q) => (r) {", body, R"(}>(s, x)
        u = SequenceAt(m, i) v = SequenceAt(m, j) a = Shape(u) b = Shape(v) y = Sub(a, b))"),
                 "seq(float[?]) s, float[?] x, int64 i, int64 j");
  };
  CHECK(sizes("r = Neg(p)") == "int64[1] {?}");
  CHECK(sizes("r = Neg(q)") == "int64[1] {0}");
}

TEST_CASE("An optional holds a tensor, a sequence or nothing") {
  CHECK(evaluate(15, "y = Optional<type = float[2]>()") == "none");
  CHECK(evaluate(15, "o = Optional<type = float[2]>() y = OptionalHasElement(o)") == "bool[] {0}");
  CHECK(evaluate(15, "o = Optional<type = float[2]>() y = OptionalGetElement(o)") == error("is empty"));
  CHECK(evaluate(15, "s = SequenceEmpty() o = Optional(s) y = OptionalHasElement(o)") == "bool[] {1}");
  CHECK(evaluate(15, "o = Optional(a) y = OptionalGetElement(o)", three) == "int32[1] {1}");
  CHECK(infer(15, "y = Optional<type = seq(float[2])>()") == "optional<sequence<float32[2]>>");
  CHECK(infer(15, "y = Optional()") == error("needs an input"));
  CHECK(infer(18, "y = OptionalHasElement(x)", "optional(float[N]) x") == "bool[]");
  CHECK(infer(18, "y = OptionalHasElement(x)", "float[N] x") == "bool[] {1}");
  CHECK(infer(18, "y = OptionalHasElement()") == "bool[] {0}");
}

TEST_CASE("A sequence grows in a loop, and loses the sizes that change") {
  constexpr std::string_view nodes = R"(s = SequenceConstruct(x)
      y = Loop<body = l (i, go, t) => (go, u) {last = SequenceAt(t, i) twice = Concat<axis = 1>(last, last)
                                               u = SequenceInsert(t, twice)}>(n, "", s))";
  CHECK(evaluate(16, nodes, "float[1,1] x = {7}, int64 n = {2}") ==
        "(float32[1,1] {7}, float32[1,2] {7,7}, float32[1,4] {7,7,7,7})");
  CHECK(infer(16, nodes, "float[N,1] x, int64 n") == "sequence<float32[N,?]>");
}

TEST_CASE("A float64 run widens items, and the type of an empty sequence") {
  constexpr std::string_view x = "float[2] x = {1, 2}, int64 i = {0}";
  CHECK(evaluate_in_float64(17,
                            "s = SequenceEmpty<dtype = 10>() h = Cast<to = 10>(x) y = SequenceInsert(s, h)",
                            x) == "(float64[2] {1,2})");
  CHECK(evaluate_in_float64(17, "s = SplitToSequence(x) y = ConcatFromSequence<axis = 0>(s)", x) ==
        "float64[2] {1,2}");
  CHECK(evaluate_in_float64(17, "o = Optional(x) p = Identity(o) y = OptionalGetElement(p)", x) ==
        "float64[2] {1,2}");
  CHECK(evaluate_in_float64(17, R"(e = SequenceEmpty() m = SequenceMap<body = f (p) => (r) {r = Add(p, x)}>(e)
      y = SequenceInsert(m, x))",
                            x) == "(float64[2] {1,2})");
  CHECK(evaluate_in_float64(17, "s = SequenceConstruct(i) y = SequenceMap<body = f (p) => (x) {}>(s)", x) ==
        "(float64[2] {1,2})");
}

}  // namespace
}  // namespace onnxhone::testing
