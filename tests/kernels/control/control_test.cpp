#include <doctest/doctest.h>

#include "interpreter/inference.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

std::string branches(std::string_view then_nodes, std::string_view else_nodes) {
  return text_of("y = If<then_branch = t () => (a) {", then_nodes, "}, else_branch = e () => (b) {",
                 else_nodes, "}>(c)");
}

TEST_CASE("If runs one branch, which may read outer values") {
  const std::string node = branches("a = Neg(x)", "b = Constant<value = float[1] {7}>()");
  for (const int opset : {1, 11, 25}) {
    CHECK(evaluate(opset, node, "bool c = {1}, float[2] x = {1, 2}") == "float32[2] {-1,-2}");
    CHECK(evaluate(opset, node, "bool[1,1] c = {0}, float[2] x = {1, 2}") == "float32[1] {7}");
  }
  CHECK(evaluate_in_float64(16, node, "bool c = {0}, float x = {1}") == "float64[1] {7}");
  CHECK(evaluate(16, node, "bool[2] c = {1, 1}, float x = {1}") == error("must be a single bool"));
  CHECK(evaluate(16, node, "int64 c = {1}, float x = {1}") == error("must be a single bool"));
  CHECK(infer(16, node, "bool[0] c, float x") == error("must be a single bool"));
  CHECK(evaluate(16, "z, " + node, "bool c = {1}, float x = {1}") == error("must have 2 outputs, not 1"));
}

TEST_CASE("If claims what holds for every branch that it may take") {
  const std::string node = branches("a = Neg(p)", "b = Neg(q)");
  CHECK(infer(16, node, "bool c, float[N,2,K] p, float[N,3,M] q") == "float32[N,?,?]");
  CHECK(infer(16, node, "bool c, float[N] p, float[N,1] q") == "float32[...]");
  CHECK(infer(16, node, "bool c = {1}, float[N] p, float[N,1] q") == "float32[N]");
  CHECK(infer(16, node, "bool c = {0}, float[N] p, float[N,1] q") == "float32[N,1]");
  CHECK(infer(16, branches("a = custom.Probe(p)", "b = Neg(p)"), "bool c, float[N] p") == "float32[...]");
  CHECK(infer(16, branches("a = Add(p, q)", "b = Neg(p)"), "bool c = {0}, float[2] p, float[3] q") ==
        "float32[2]");
}

// Adds x to v on each trip, and also gives each sum.
constexpr std::string_view summing =
    "<body = b (i, go, v) => (more, w, item) {more = Identity(go) w = Add(v, x) item = Identity(w)}>";

std::string loop(std::string_view body, std::string_view inputs) {
  return text_of("last, all = Loop", body, "(", inputs, ")");
}

TEST_CASE("Loop carries values and stacks the scanned ones") {
  for (const int opset : {7, 11, 25}) {
    CHECK(evaluate(opset, loop(summing, R"(n, "", x)"), "int64 n = {3}, float[2] x = {1, 2}") ==
          "float32[2] {4,8}; float32[3,2] {2,4,3,6,4,8}");
  }
  CHECK(evaluate_in_float64(16, loop(summing, R"(n, "", x)"), "int64[1] n = {1}, float x = {1}") ==
        "float64[] {2}; float64[1] {2}");
  CHECK(evaluate(16, loop(summing, R"(n, "", x)"), "int64 n = {2}, float[0] x = {}") ==
        "float32[0] {}; float32[2,0] {}");
  CHECK(evaluate(16, R"(y = Loop<body = b (i, go) => (go, s) {}>(n, ""))",
                 R"(int64 n = {2}, string s = {"a"})") == "string[2] {a,a}");
}

TEST_CASE("Loop stops at its limit or at a false condition") {
  const std::string_view body = "<body = b (i, go, v) => (more, w, i) {more = Less(i, two) w = Add(v, two)}>";
  const std::string inputs = "int64 two = {2}, int64 nine = {9}, bool yes = {1}";
  CHECK(evaluate(16, loop(body, R"("", yes, two)"), inputs) == "int64[] {8}; int64[3] {0,1,2}");
  CHECK(evaluate(16, loop(body, "nine, yes, two"), inputs) == "int64[] {8}; int64[3] {0,1,2}");
  CHECK(evaluate(16, loop(body, R"(nine, "", two)"), inputs) == "int64[] {8}; int64[3] {0,1,2}");
  CHECK(evaluate(16, loop(body, "two, yes, two"), inputs) == "int64[] {6}; int64[2] {0,1}");
}

TEST_CASE("Loop gives its body the trip number in the rank that it declares") {
  CHECK(evaluate(16, R"(y = Loop<body = b (int64[1] i, go) => (go, i) {}>(n, ""))", "int64 n = {2}") ==
        "int64[2,1] {0,1}");
}

TEST_CASE("A Loop of no trips gives empty scan outputs of the right shape") {
  const std::string node = loop(summing, "n, c, x");
  const std::string x = ", float[1,2] x = {1, 2}";
  CHECK(evaluate(16, node, "int64 n = {0}, bool c = {1}" + x) == "float32[1,2] {1,2}; float32[0,1,2] {}");
  CHECK(evaluate(16, node, "int64 n = {-4}, bool c = {1}" + x) == "float32[1,2] {1,2}; float32[0,1,2] {}");
  CHECK(evaluate_in_float64(16, node, "int64 n = {5}, bool c = {0}" + x) ==
        "float64[1,2] {1,2}; float64[0,1,2] {}");
  const auto failing = [](std::string_view output) {
    return evaluate(16, text_of("y = Loop<body = b (i, go) => (go, ", output, R"() {s = Add(p, q)}>(n, ""))"),
                    "int64 n = {0}, float[2] p = {1, 2}, float[3] q = {1, 2, 3}");
  };
  CHECK(failing("float[4,K] s") == "float32[0,4,0] {}");
  CHECK(failing("s") == error("does not declare the type"));
}

constexpr std::string_view doubling = "<body = b (i, go, v) => (go, w, v) {w = Concat<axis = 0>(v, v)}>";

TEST_CASE("Loop refuses what does not fit") {
  const std::string inputs = "int64 n = {2}, float[1] x = {1}";
  CHECK(evaluate(16, loop(doubling, R"(n, "", x)"), inputs) ==
        error("changes from float32[1] to float32[2]"));
  CHECK(evaluate(16, loop(summing, R"(x, "", x)"), inputs) == error("trip count must be a single int64"));
  CHECK(evaluate(16, loop(summing, R"(n, "", x, x)"), inputs) == error("must have 4 inputs, not 3"));
  CHECK(evaluate(16, loop(summing, R"(n, "", x, x, x)"), inputs) == error("has only 2 outputs"));
  CHECK(evaluate(16, loop("<body = b (i, go, v) => (v, v, v) {}>", R"(n, "", x)"), inputs) ==
        error("condition must be a single bool"));
  CHECK(infer(16, loop("<body = b (i, go, v) => (go, i, v) {}>", R"(n, "", x)"), inputs) ==
        error("hands on int64"));
}

TEST_CASE("Loop knows its trip count only if nothing can end it early") {
  CHECK(infer(16, loop(summing, R"(n, "", x)"), "int64 n = {3}, float[N,2] x") ==
        "float32[N,2]; float32[3,N,2]");
  CHECK(infer(16, "n = Size(x) " + loop(summing, "n, c, x"), "bool c = {1}, float[N,2] x") ==
        "float32[N,2]; float32[2*N,?,2]");
  CHECK(infer(16, loop(summing, "n, c, x"), "int64 n = {3}, bool c, float[2] x") ==
        "float32[2]; float32[?,2]");
  CHECK(infer(16, loop(summing, "n, c, x"), "int64 n, bool c = {0}, float[2] x") ==
        "float32[2]; float32[0,2]");
  CHECK(infer(16, loop("<body = b (i, go, v) => (c, v, v) {}>", R"(n, "", x)"),
              "int64 n = {3}, bool c, float[2] x") == "float32[2]; float32[?,2]");
}

TEST_CASE("The shapes of carried values hold on every trip") {
  CHECK(infer(16, loop(doubling, R"(n, "", x)"), "int64 n, float[1,N] x") == "float32[?,N]; float32[?,?,?]");
  CHECK(infer(11, R"(y = Loop<body = b (i, go, v) => (go, w) {w = Unsqueeze<axes = [0]>(v)}>(n, "", x))",
              "int64 n, float[2] x") == "float32[...]");
  // The other size reaches the first value only on the third trip.
  CHECK(infer(16, R"(p, q, r = Loop<body = b (i, go, u, v, w) => (go, v, w, z) {}>(n, "", x, x, x))",
              "int64 n, float[2,5] x, float[3,5] z") == "float32[?,5]; float32[?,5]; float32[?,5]");
}

TEST_CASE("The facts within a loop's body do not take the first trip for all") {
  Model model = snippet(
      16, R"(y = Loop<body = b (i, go, v) => (go, w) {s = Shape(v) w = Concat<axis = 0>(v, v)}>(n, "", x))",
      "int64 n, float[1] x = {1}");
  Inference(model).infer_model();
  const Graph& body = model.graph->nodes().back().body("body");
  CHECK(!body.inputs()[2]->constant());
  CHECK(!body.nodes().front().output().constant());
}

TEST_CASE("Deeply nested loops are inferred in bounded time") {
  std::string nodes = "w0 = Concat<axis = 0>(v0, v0)";
  for (int level = 1; level <= 28; ++level) {
    nodes = text_of("w", level, " = Loop<body = b (i", level, ", go", level, ", v", level - 1, ") => (go",
                    level, ", w", level - 1, ") {", nodes, R"(}>(n, "", x))");
  }
  CHECK(infer(16, nodes, "int64 n, float[1] x") == "float32[...]");
}

std::string scan(std::string_view attributes, std::string_view inputs = "s, x") {
  return text_of("last, all = Scan<", attributes,
                 "num_scan_inputs = 1, body = b (v, e) => (w, item) {w = Add(v, e) item = Identity(w)}>(",
                 inputs, ")");
}

TEST_CASE("Scan walks any axis in either direction") {
  const std::string inputs = "float[2] s = {0, 0}, float[2,2] x = {1, 2, 3, 4}";
  CHECK(evaluate(9, scan(""), inputs) == "float32[2] {4,6}; float32[2,2] {1,2,4,6}");
  CHECK(evaluate(11, scan("scan_input_axes = [-1], "), inputs) == "float32[2] {3,7}; float32[2,2] {1,3,3,7}");
  CHECK(evaluate(16, scan("scan_output_axes = [-1], "), inputs) ==
        "float32[2] {4,6}; float32[2,2] {1,4,2,6}");
  CHECK(evaluate(25, scan("scan_input_directions = [1], "), inputs) ==
        "float32[2] {4,6}; float32[2,2] {3,4,4,6}");
  CHECK(evaluate_in_float64(25, scan("scan_output_directions = [1], "), inputs) ==
        "float64[2] {4,6}; float64[2,2] {4,6,1,2}");
  CHECK(evaluate(16, "y = Scan<num_scan_inputs = 1, scan_input_axes = [1], body = b (e) => (e) {}>(x)",
                 R"(string[2,2] x = {"a", "b", "c", "d"})") == "string[2,2] {a,c,b,d}");
  CHECK(evaluate(16, scan("scan_output_axes = [1], "), "float[2] s = {5, 6}, float[0,2] x = {}") ==
        "float32[2] {5,6}; float32[2,0] {}");
}

TEST_CASE("Scan has a batch and sequence lengths at opset 8") {
  const std::string inputs = "float[2] s = {0, 10}, float[2,3] x = {1, 2, 3, 4, 5, 6}";
  CHECK(evaluate(8, scan("", R"("", s, x)"), inputs) == "float32[2] {6,25}; float32[2,3] {1,3,6,14,19,25}");
  CHECK(evaluate(8, scan("directions = [1], ", "n, s, x"), inputs + ", int64[2] n = {2, 0}") ==
        "float32[2] {3,10}; float32[2,3] {2,3,0,0,0,0}");
  CHECK(evaluate(8, scan("", "n, s, x"), inputs + ", int64[2] n = {0, 0}") ==
        "float32[2] {0,10}; float32[2,3] {0,0,0,0,0,0}");
  CHECK(evaluate(8, scan("", R"("", s, x)"), "float[0,2] s = {}, float[0,3,2] x = {}") ==
        "float32[0,2] {}; float32[0,3,2] {}");
  CHECK(evaluate(8, scan("", "n, s, x"), inputs + ", int64[2] n = {4, 0}") == error("must lie in 0 to 3"));
  CHECK(infer(8, scan("", R"("", s, x)"), "float[B,2] s, float[B,T,2] x") == "float32[B,2]; float32[B,T,2]");
}

TEST_CASE("Scan carries symbolic sizes, and refuses what does not fit") {
  CHECK(infer(16, scan("scan_input_axes = [1], "), "float[N,4] s, float[N,T,4] x") ==
        "float32[N,4]; float32[T,N,4]");
  CHECK(infer(16, scan(""), "float[4] s, float[] x") == "float32[4]; float32[...]");
  const std::string inputs = "float[1] s = {0}, float[2,2] x = {1, 2, 3, 4}";
  CHECK(evaluate(16, scan(""), inputs) == error("a state must keep its type and shape"));
  CHECK(evaluate(16, scan("scan_input_axes = [2], "), inputs) == error("axis"));
  CHECK(evaluate(16, scan("scan_input_axes = [0, 0], "), inputs) == error("must have 1 entries"));
  CHECK(evaluate(16, scan("scan_input_directions = [2], "), inputs) == error("must be 0 or 1"));
  CHECK(evaluate(16, "y = Scan<num_scan_inputs = 2, body = b (p, q) => (p) {}>(s, x)", inputs) ==
        error("one length, not 1 and 2"));
  CHECK(evaluate(16, "y = Scan<num_scan_inputs = 3, body = b (p, q) => (p) {}>(s, x)", inputs) ==
        error("must lie in 1 to 2"));
}

}  // namespace
}  // namespace onnxhone::testing
