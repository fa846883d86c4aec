#include <doctest/doctest.h>

#include "ir/load.h"
#include "verify/verify.h"

namespace onnxhone {
namespace {

using doctest::Contains;

constexpr std::string_view imports = R"(opset_import: ["" : 20, "custom" : 1, "local" : 1])";

// `head` is all of the graph before its nodes. `functions` are in the original alone.
Verification check(std::string_view head, std::string_view original, std::string_view candidate,
                   std::string_view functions = "") {
  const auto model = [&](std::string_view nodes, std::string_view rest) {
    return parse_model(text_of("<ir_version: 9, ", imports, "> g ", head, " {", nodes, "}", rest));
  };
  return verify(model(original, functions), model(candidate, ""));
}

doctest::String summary(const Verification& result) {
  return text_of(result.verdict, result.partial ? " in part" : "", result.reason.empty() ? "" : ": ",
                 result.reason);
}

const std::string head = "(float[N,4] x) => (float[N,4] y) <float c = {1.001}, float two = {2}>";
const std::string plain = "a = Add(x, x) u = custom.F<k = 1>(a, two) y = Neg(u)";

TEST_CASE("what flows into an unknown node, and what follows it, are both checked") {
  const Verification same = check(head, plain, "b = Mul(x, two) v = custom.F<k = 1>(b, two) y = Neg(v)");
  CHECK(summary(same) == "equal in part");
  CHECK(same.notes.at(0).find("partial: onnxhone cannot run custom.F") != std::string::npos);

  const Verification before =
      check(head, plain, "b = Add(x, x) a = Mul(b, c) u = custom.F<k = 1>(a, two) y = Neg(u)");
  CHECK(summary(before) == Contains("different in part: input 0 of"));
  CHECK(before.witness.size() == 1);
  CHECK(summary(check(head, plain, "a = Add(x, x) u = custom.F<k = 1>(a, two) y = Abs(u)")) ==
        Contains("different in part: the output"));
}

TEST_CASE("rounding before an unknown node is no fault") {
  CHECK(summary(check("(float[64] x) => (float[64] y) <float big = {1000.3}>",
                      "s = Add(x, big) a = Sub(s, big) y = custom.F(a)", "y = custom.F(x)")) ==
        "equal in part");
}

TEST_CASE("nodes with other attributes or constants are not the same") {
  for (const std::string node :
       {"F<k = 2>(a, two)", "F(a, two)", "F<k = 1>(a, c)", "F<k = 1>(a)", "G<k = 1>(a, two)"}) {
    CHECK(summary(check(head, plain, "a = Add(x, x) u = custom." + node + " y = Neg(u)")) ==
          Contains("not_checked: "));
  }
  CHECK(summary(check(head, plain, "a = Add(x, x) u = custom.F<k = 1>(a, two) v = custom.G(u) y = Neg(v)")) ==
        Contains("not_checked in part"));
}

TEST_CASE("each unknown node has results of its own, in whichever order they stand") {
  const std::string two = "n = Neg(x) a = custom.F(x) b = custom.F(n) y = Sub(a, b)";
  CHECK(summary(check(head, two, "n = Neg(x) b = custom.F(n) a = custom.F(x) y = Sub(a, b)")) ==
        "equal in part");
  CHECK(summary(check(head, two, "n = Neg(x) a = custom.F(x) b = custom.F(n) y = Sub(b, a)")) ==
        Contains("different"));
}

TEST_CASE("renamed unknown nodes are paired by their operands, and a guess proves no difference") {
  const std::string two = "p = Exp(x) q = Sin(x) a = custom.F(p) b = custom.F(q) y = Sub(a, b)";
  const std::string swapped = "r = Exp(x) s = Sin(x) d = custom.F(s) e = custom.F(r) ";
  CHECK(summary(check(head, two, swapped + "y = Sub(e, d)")) == "equal in part");
  CHECK(summary(check(head, two, swapped + "y = Sub(d, e)")) == Contains("different in part"));

  const std::string respelled = "n = Neg(x) m = Neg(n) p = Exp(m) q = Sin(m) ";
  CHECK(summary(check(head, two, respelled + "d = custom.F(p) e = custom.F(q) y = Sub(d, e)")) ==
        "equal in part");
  CHECK(summary(check(head, two, respelled + "e = custom.F(q) d = custom.F(p) y = Sub(d, e)")) ==
        Contains("not_checked in part"));
}

TEST_CASE("a result has its declared type, or one that its readers accept") {
  const auto inputs_tried = [](std::string_view more, std::string_view reader) {
    const std::string nodes = text_of("u = custom.F(x) y = ", reader);
    const Verification result =
        check(text_of("(float[2,4] x, float[9,3] w) => (float[?,?] y) ", more), nodes, nodes);
    CHECK(summary(result) == "equal in part");
    return doctest::String(result.trials.at(0).inputs);
  };
  CHECK(inputs_tried("<float[5,6] u>", "Neg(u)") == Contains("made-up u float32[5,6]"));
  CHECK(inputs_tried("", "Add(u, x)") == Contains("made-up u float32[2,4]"));
  CHECK(inputs_tried("", "MatMul(u, w)") == Contains(",9]"));
  CHECK(inputs_tried("", "GatherElements(w, u)") == Contains("made-up u int64["));
}

TEST_CASE("unknown nodes are followed into loops and functions") {
  const auto loop = [](std::string_view step) {
    return text_of(
        "n = Constant<value_int = 3>() y = Loop(n, , x) <body = b (int64 i, bool go, float[N,4] s) => (bool "
        "on, float[N,4] t) { on = Identity(go) a = ",
        step, " u = custom.F(a) t = Add(u, s) }>");
  };
  CHECK(summary(check(head, loop("Add(s, s)"), loop("Mul(s, two)"))) == "equal in part");
  // The first trip is right.
  CHECK(summary(check(head, loop("Add(s, s)"), loop("Add(s, x)"))) ==
        Contains("different in part: input 0 of"));

  const std::string function =
      text_of(R"(<domain: "local", )", imports, "> f (p) => (q) { r = Neg(p) q = custom.F(r) }");
  CHECK(summary(check(head, "y = local.f(x)", "r = Neg(x) y = custom.F(r)", function)) == "equal in part");
  CHECK(summary(check(head, "y = local.f(x)", "r = Abs(x) y = custom.F(r)", function)) ==
        Contains("different"));
}

}  // namespace
}  // namespace onnxhone
