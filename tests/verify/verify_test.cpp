#include "verify/verify.h"

#include <doctest/doctest.h>

#include "ir/load.h"
#include "tests/support/snippets.h"

namespace onnxhone {
namespace {

using doctest::Contains;

Verification verify_nodes(std::string_view inputs, std::string_view original, std::string_view candidate,
                          const VerifyOptions& options = {}) {
  return verify(testing::snippet(20, original, inputs), testing::snippet(20, candidate, inputs), options);
}

// The verdict, then the reason or the notes.
doctest::String summary(const Verification& result) {
  std::string text = to_text(result.verdict);
  if (!result.reason.empty()) text += ": " + result.reason;
  for (const std::string& note : result.notes) text += "; " + note;
  return text;
}

doctest::String verdict(std::string_view inputs, std::string_view original, std::string_view candidate,
                        const VerifyOptions& options = {}) {
  return summary(verify_nodes(inputs, original, candidate, options));
}

doctest::String verdict_on_graphs(std::string_view original, std::string_view candidate) {
  constexpr std::string_view header = R"(<ir_version: 9, opset_import: ["" : 20]> g )";
  return summary(verify(parse_model(text_of(header, original)), parse_model(text_of(header, candidate))));
}

// Both give `t`, and round differently.
const std::string factors = "float[N,32] x, float[32,32] v, float[32,32] w";
const std::string left_first = "p = MatMul(x, v) t = MatMul(p, w) ";
const std::string right_first = "p = MatMul(v, w) t = MatMul(x, p) ";

TEST_CASE("a model equals itself, with no error and no float64 run") {
  const Verification result = verify_nodes(factors, left_first, left_first);
  CHECK(summary(result) == "equal");
  CHECK(result.max_absolute_error == 0);
  CHECK(!result.error_ratio);
  CHECK(result.trials.size() > 1);
}

TEST_CASE("a few ulps need no float64 run") {
  const Verification result =
      verify_nodes("float[64] x, float c = {3}", "y = Div(x, c)", "r = Reciprocal(c) y = Mul(x, r)");
  CHECK(summary(result) == "equal");
  CHECK(result.max_absolute_error > 0);
  CHECK(!result.error_ratio);
}

TEST_CASE("the error ratio decides, not the size of the error") {
  const std::string inputs = "float[256] x, float big = {1000.3}, float more = {1.00001}";
  const Verification noisy = verify_nodes(inputs, "s = Add(x, big) y = Sub(s, big)", "y = Identity(x)");
  CHECK(summary(noisy) == "equal");
  CHECK(noisy.error_ratio < 1);

  const Verification wrong = verify_nodes(inputs, "y = Identity(x)", "y = Mul(x, more)");
  CHECK(summary(wrong) == Contains("different: the output \"y\" differs by"));
  CHECK(wrong.error_ratio > 100);
  CHECK(!wrong.outputs.at(0).agrees);
  CHECK(wrong.max_absolute_error < noisy.max_absolute_error);
}

TEST_CASE("sound rewrites are equal on every seed") {
  const std::string channels =
      "float[N,4,9,9] x, float[4] s, float[4] b, float[4] m, float[4] v, "
      "float e = {1e-5}, int64[2] a = {1, 2}";
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const VerifyOptions options{.inputs = {.seed = seed}};
    CHECK(verdict(factors, left_first, right_first, options) == "equal");
    CHECK(verdict("float a, float b, float c", "s = Add(a, b) y = Mul(s, c)",
                  "p = Mul(a, c) q = Mul(b, c) y = Add(p, q)", options) == "equal");
    CHECK(verdict(channels, "y = BatchNormalization(x, s, b, m, v)",
                  "w = Add(v, e) r = Sqrt(w) f = Div(s, r) g = Mul(m, f) h = Sub(b, g) "
                  "f3 = Unsqueeze(f, a) h3 = Unsqueeze(h, a) p = Mul(x, f3) y = Add(p, h3)",
                  options) == "equal");
  }
}

TEST_CASE("rounding is measured in each float type") {
  for (const std::string type : {"float16", "double"}) {
    const std::string inputs = text_of(type, "[8,32] x, ", type, "[32,32] v, ", type, "[32,32] w");
    CHECK(verdict(inputs, left_first, right_first) == "equal");
    CHECK(verdict(inputs, left_first, "p = MatMul(w, v) t = MatMul(x, p)") == Contains("different"));
  }
  CHECK(verdict("double[64] x", "y = Identity(x)", "f = Cast<to = 1>(x) y = Cast<to = 11>(f)") ==
        Contains("different"));
}

TEST_CASE("small faults are caught") {
  CHECK(verdict("float[4,64] x", "y = Gelu(x)", R"(y = Gelu<approximate = "tanh">(x))") ==
        Contains("different"));
  CHECK(verdict("float[4,64] x, float[64] s", "y = LayerNormalization<epsilon = 1e-5>(x, s)",
                "y = LayerNormalization<epsilon = 1e-12>(x, s)") == Contains("different"));
  CHECK(verdict(factors + ", float c = {1.0001}", left_first + "y = Identity(t)",
                right_first + "y = Mul(t, c)") == Contains("different"));
}

TEST_CASE("an attention mask hides no fault") {
  const std::string inputs =
      "float[N,S] x, int64[N,S] mask, float one = {1}, float low = {-3e38}, float c = {1.001}";
  const std::string bias = "m = Cast<to = 1>(mask) off = Sub(one, m) bias = Mul(off, low) ";
  CHECK(verdict(inputs, bias + "s = Add(x, bias) y = Softmax(s)",
                bias + "z = Mul(x, c) s = Add(z, bias) y = Softmax(s)") == Contains("different"));
  CHECK(verdict(inputs, bias + "p = Softmax(x) y = Add(p, bias)",
                bias + "p = Softmax(x) z = Mul(p, c) y = Add(z, bias)") == Contains("different"));
}

TEST_CASE("faults that only some inputs show are caught") {
  // Large values, zeros, NaN, a size of 1, and two sizes that differ.
  CHECK(verdict("float[64] x, float lo = {0}, float hi = {6}", "y = Clip(x, lo, hi)", "y = Relu(x)") ==
        Contains("different"));
  CHECK(verdict("float[64] x, float z = {0}", "y = Greater(x, z)", "y = GreaterOrEqual(x, z)") ==
        Contains("different"));
  CHECK(verdict("float[2] x, float z = {0}, float[2] zs = {0, 0}", "y = Mul(x, z)", "y = Identity(zs)") ==
        Contains("the original has nan and the candidate 0"));
  CHECK(verdict("float[N,1,3] x, int64[1] a = {1}", "y = Squeeze(x)", "y = Squeeze(x, a)") ==
        Contains("is float32[3] in the original and float32[1,3] in the candidate"));
  CHECK(verdict("float[N] a, float[M] b", "y = Shape(a)", "y = Shape(b)") == Contains("different"));
}

TEST_CASE("types, integers, strings and sequences must be the same") {
  CHECK(verdict("float[2] x", "y = Identity(x)", "y = Cast<to = 11>(x)") ==
        Contains("is float32[2] in the original and float64[2] in the candidate"));
  CHECK(verdict("int64 a = {9007199254740992}, int64 b = {9007199254740993}", "y = Identity(a)",
                "y = Identity(b)") == Contains("has 9007199254740992 and the candidate 9007199254740993"));
  CHECK(verdict("string[8] a, string[8] b", "y = Identity(a)", "y = Identity(b)") == Contains("different"));
  const std::string two = "float[2] a, float[2] b";
  CHECK(verdict(two, "y = SequenceConstruct(a, b)", "y = SequenceConstruct(a, b)") == "equal");
  CHECK(verdict(two, "y = SequenceConstruct(a, b)", "y = SequenceConstruct(a, a)") ==
        Contains("tensor 1 of the output \"y\" differs"));
  CHECK(verdict(two, "y = SequenceConstruct(a, b)", "y = SequenceConstruct(a)") == Contains("different"));
}

TEST_CASE("a candidate that fails where the original runs is different") {
  CHECK(verdict("float[N,2] x, int64[1] any = {-1}, int64[1] two = {2}", "y = Reshape(x, any)",
                "y = Reshape(x, two)") == Contains("different: the candidate fails"));
}

TEST_CASE("a tolerance takes the place of the error ratio") {
  const auto within = [](const VerifyOptions& options) {
    return verdict("float[16] x, float c = {1.001}", "y = Identity(x)", "y = Mul(x, c)", options);
  };
  CHECK(within({.rtol = 2e-3}) == "equal");
  CHECK(within({.atol = 0.02}) == "equal");
  CHECK(within({.rtol = 5e-4}) == Contains("by more than --rtol and --atol allow"));
  CHECK(verdict(factors, left_first, right_first, {.rtol = 0, .atol = 0}) == Contains("different"));
  CHECK_THROWS_WITH(within({.rtol = -1}), Contains("must not be negative"));
}

TEST_CASE("discontinuous steps raise no false alarm") {
  const std::string inputs = factors + ", float c = {4096}";
  for (const std::string step : {"s = Mul(t, c) y = Floor(s)", "s = Mul(t, c) y = Cast<to = 7>(s)",
                                 "s = Mul(t, c) r = Round(s) y = Sin(r)"}) {
    CAPTURE(step);
    CHECK(verdict(inputs, left_first + step, right_first + step) == "equal");
  }
  // The rounding of the sum moves a tenth of the elements to the next step.
  const std::string offset = "float[32,32] x, float big = {1000.3}, float step = {0.0002}, int8 zero = {0}";
  const std::string noisy = "s = Add(x, big) t = Sub(s, big) ";
  const VerifyOptions narrow{.inputs = {.ranges = {{"x", {-0.002, 0.002}}}}};
  for (const std::string step :
       {"y = QuantizeLinear(t, step, zero)", "y = ArgMax(t)", "y = Greater(t, step)"}) {
    CAPTURE(step);
    CHECK(verdict(offset, noisy + step, "t = Identity(x) " + step, narrow) == "equal");
  }
}

TEST_CASE("a discontinuous step is followed through another layout and other names") {
  const std::string inputs = factors + ", float c = {4096}";
  CHECK(verdict(inputs, left_first + "s = Mul(t, c) y = Floor(s)",
                right_first + "u = Mul(t, c) k = Transpose(u) f = Floor(k) y = Transpose(f)") == "equal");
}

TEST_CASE("discontinuous steps hide no fault") {
  const std::string inputs = "float[4,8] x, float c = {1.001}, int64[1] k = {2}, float step = {0.1}";
  CHECK(verdict(inputs, "y = ArgMax(x)", "t = Mul(x, c) y = ArgMax(t)") == Contains("different: input 0 of"));
  CHECK(verdict(inputs, "y = QuantizeLinear(x, step)", "t = Mul(x, c) y = QuantizeLinear(t, step)") ==
        Contains("different: input 0 of"));
  CHECK(verdict(inputs, "y = QuantizeLinear(x, step)", "t = Mul(step, c) y = QuantizeLinear(x, t)") ==
        Contains("different: input 1 of"));
  CHECK(verdict(inputs, "y = Floor(x)", "y = Ceil(x)") == Contains("different: the output"));
  CHECK(verdict(inputs, "v, i = TopK(x, k)", "v, i = TopK<largest = 0>(x, k)") ==
        Contains("different: the output"));
}

TEST_CASE("the scales of quantized operators are judged as what flows into a discontinuous step") {
  const std::string inputs = "uint8[4,4] x, uint8 z = {0}, float s = {0.01}, float c = {1.0001}";
  for (const std::string step :
       {"y = QLinearMatMul(x, t, z, x, s, z, s, z)", "y = com.microsoft.QLinearAdd(x, t, z, x, s, z, s, z)",
        "y = com.microsoft.QGemm(x, t, z, x, s, z, , s, z)"}) {
    CAPTURE(step);
    CHECK(verdict(inputs, "t = Identity(s) " + step, "t = Mul(s, c) " + step) ==
          Contains("different: input 1 of"));
  }
}

TEST_CASE("a step on another quantity is judged by its results, with a note") {
  CHECK(verdict("float[4,8] x", "t = Exp(x) y = ArgMax(t)", "t = Add(x, x) y = ArgMax(t)") ==
        Contains("equal; What flows into the candidate's"));
}

TEST_CASE("random steps draw the same numbers, each once") {
  const std::string two = "a = RandomNormalLike(x) b = RandomNormalLike(x) y = Sub(a, b)";
  CHECK(verdict("float[8] x", two, "c = RandomNormalLike(x) d = RandomNormalLike(x) y = Sub(c, d)") ==
        "equal");
  CHECK(verdict("float[8] x", two, "a = RandomNormalLike(x) y = Sub(a, a)") == Contains("different"));
  CHECK(verdict("float[8] x", "y = RandomNormalLike(x)", "y = RandomNormalLike<scale = 2.0>(x)") ==
        Contains("different"));
}

TEST_CASE("both branches are tried, and one that is never taken is named") {
  const auto branch = [](std::string_view otherwise) {
    return text_of(
        "y = If(c) <then_branch = t () => (float[2] a) { a = Neg(x) }, "
        "else_branch = e () => (float[2] b) { b = ",
        otherwise, "(x) }>");
  };
  CHECK(verdict("float[2] x, bool c", branch("Abs"), branch("Abs")) == "equal");
  CHECK(verdict("float[2] x, bool c", branch("Abs"), branch("Exp")) == Contains("different"));
  const std::string always = "c = Less(z, far) ";
  CHECK(verdict("float[2] x, int64 z, int64 far = {99999}", always + branch("Abs"), always + branch("Exp")) ==
        Contains("equal; No input took the else branch of"));
}

TEST_CASE("what cannot be checked is not called equal") {
  CHECK(verdict("float[2] x", "y = custom.Probe(x)", "y = Neg(x)") ==
        Contains("not_checked: onnxhone cannot run the operator custom.Probe in the original."));
  CHECK(verdict("float[2] x", "y = Neg(x)", "y = custom.Probe(x)") ==
        Contains("custom.Probe in the candidate"));

  const std::string nan = "s = Sub(x, far) y = Sqrt(s)";
  const std::string inputs = "float[4] x, float far = {1000}";
  CHECK(verdict(inputs, nan, nan) == Contains("not_checked: no inputs were found"));
  CHECK(verdict(inputs, nan, nan) == Contains("--range"));
  CHECK(verdict(inputs, nan, nan, {.inputs = {.ranges = {{"x", {1000, 2000}}}}}) == "equal");

  const doctest::String costly = verdict(factors, left_first, left_first, {.limits = {.multiply_adds = 100}});
  CHECK(costly == Contains("not_checked: the original cannot be run"));
  CHECK(costly == Contains("--dim"));
}

TEST_CASE("outputs that are constant on all inputs check nothing") {
  const std::string inputs = "float[N,3] x, float far = {1000}, float[3] b = {1, 2, 3}";
  const std::string dead = "s = Sub(x, far) r = Relu(s) y = Add(r, b)";
  const std::string wrong = "s = Sub(x, far) r = Relu(s) y = Sub(b, r)";
  CHECK(verdict(inputs, dead, wrong) == Contains("not_checked: the original's outputs were constant"));
  CHECK(verdict(inputs, dead, wrong) == Contains("--range"));
  CHECK(verdict(inputs, dead, wrong, {.inputs = {.ranges = {{"x", {0, 2000}}}}}) == Contains("different"));
  // These are compared within, cannot vary, and vary in their shape alone.
  CHECK(verdict(inputs, "y = Greater(x, far)", "y = Greater(x, far)") == Contains("equal; These outputs"));
  const std::string zeros = "s = Shape(x) y = ConstantOfShape(s)";
  CHECK(verdict(inputs, zeros, zeros) == "equal");
  const std::string clamps = "m = Min(x, b1) y = Max(m, far)";
  CHECK(verdict(inputs + ", float b1 = {1}", clamps, clamps) == "equal");
  CHECK(verdict(inputs + ", float b1 = {2000}", clamps, clamps) == Contains("not_checked"));
  CHECK(verdict("int64[3] i, float[2] t = {7, 7}", "y = Gather(t, i)", "y = Gather(t, i)") == "equal");
  CHECK(verdict("int64[2] s", "y = ConstantOfShape(s)", "y = ConstantOfShape(s)") == "equal");
}

TEST_CASE("a size of 0 is tried where the original runs with it") {
  const std::string inputs = "float[N,M] x";
  CHECK(verdict(inputs, "t = Transpose(x) s = Shape(t) y = Reshape<allowzero = 1>(x, s)",
                "t = Transpose(x) s = Shape(t) y = Reshape(x, s)") == Contains("different"));
  const std::string first = "y = Gather(x, zero)";
  CHECK(verdict("float[N] x, int64 zero = {0}", first, first) == "equal");
}

TEST_CASE("adding and subtracting 2^23 is a rounding step, not a rounding error") {
  const std::string inputs = factors + ", float big = {8388608}, float minus = {-8388608}";
  for (const std::string idiom : {"s = Add(t, big) y = Sub(s, big)", "s = Add(big, t) y = Add(s, minus)"}) {
    CHECK(verdict(inputs, left_first + idiom, left_first + "y = Identity(t)") == Contains("different"));
    CHECK(verdict(inputs, left_first + idiom, right_first + idiom) == "equal");
  }
}

TEST_CASE("an operand does not pair with another that is merely close") {
  CHECK(verdict("float[64] x, float c = {1.001}", "t = Mul(x, c) y = Equal(x, t)",
                "t = Mul(x, c) y = Equal(t, x)") == "equal");
  CHECK(verdict("float[64] x, float a = {0.5}, float b = {0.5005}", "y = Greater(x, a)",
                "unused = Less(b, b) y = Greater(x, a)") == Contains("equal"));
}

TEST_CASE("a fused quantized operator may round ties the other way, and no more") {
  const std::string inputs =
      "uint8[64,8] x, uint8[8,64] w, uint8 z = {128}, float s = {0.1}, float o = {2}, float off = {2.02}";
  const std::string steps =
      "a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, z) p = MatMul(a, b) y = QuantizeLinear(p, o, "
      "z)";
  for (const std::string fused :
       {"y = QLinearMatMul(x, s, z, w, s, z, ", "y = com.microsoft.QGemm(x, s, z, w, s, z, , "}) {
    CHECK(verdict(inputs, steps, fused + "o, z)", {.rtol = 0}) == Contains("different"));
    CHECK(verdict(inputs, steps, fused + "o, z)") == "equal");
    CHECK(verdict(inputs, fused + "o, z)", steps) == "equal");
    CHECK(verdict(inputs, steps, fused + "off, z)") == Contains("different"));
  }
}

TEST_CASE("interfaces pair by name, then by position") {
  const std::string sub = "(float[2] a, float[2] b) => (float[2] y) { y = Sub(a, b) }";
  CHECK(verdict_on_graphs(sub, "(float[2] b, float[2] a) => (float[2] y) { y = Sub(a, b) }") == "equal");
  CHECK(verdict_on_graphs(sub, "(float[2] p, float[2] q) => (float[2] y) { y = Sub(p, q) }") ==
        R"(equal; Paired by position: "a" with "p", "b" with "q".)");
  CHECK(verdict_on_graphs(sub, "(float[2] a) => (float[2] y) { y = Neg(a) }") ==
        "different: the interfaces do not match: the number of inputs differs.\n"
        "  original:  (a float32[2], b float32[2]) -> (y float32[2])\n"
        "  candidate: (a float32[2]) -> (y float32[2])");
  CHECK(verdict_on_graphs(sub, "(float[2] a, float[1] b) => (float[2] y) { y = Sub(a, b) }") ==
        Contains("the input \"b\" has another type"));
}

TEST_CASE("an initializer that both models let the caller override is overridden") {
  const std::string scaled = "(float[2] x, float w = {1}) => (float[2] y) { y = Mul(x, w) }";
  CHECK(verdict_on_graphs(scaled, "(float[2] x, float w = {1}) => (float[2] y) { y = Identity(x) }") ==
        Contains("different"));
  CHECK(verdict_on_graphs(scaled, "(float[2] x, float w = {2}) => (float[2] y) { y = Mul(x, w) }") ==
        Contains("different"));
  CHECK(verdict_on_graphs(scaled, "(float[2] x) => (float[2] y) { y = Identity(x) }") ==
        Contains("equal; Initializers that only the original"));
}

}  // namespace
}  // namespace onnxhone
