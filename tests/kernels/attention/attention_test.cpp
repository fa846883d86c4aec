#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

// All scores are 0, so a result is the mean of the values that its query sees.
const std::string level =
    "float[1,1,2,1] q = {0, 0}, float[1,1,3,1] k = {0, 0, 0}, float[1,1,3,1] v = {3, 9, 18}";

std::string masked(int opset, const std::string& mask) {
  return evaluate(opset, "y = Attention(q, k, v, m)", level + ", " + mask);
}

TEST_CASE("A mask of Attention broadcasts, and from opset 24 it is padded along the keys") {
  CHECK(masked(23, "bool[3] m = {1, 0, 1}") == "float32[1,1,2,1] {10.5,10.5}");
  CHECK(masked(23, "float[2,1] m = {0, 5}") == "float32[1,1,2,1] {10,10}");
  CHECK(masked(24, "float[2,1] m = {0, 5}") == "float32[1,1,2,1] {3,3}");
  CHECK(masked(24, "bool[2,2] m = {1, 1, 0, 1}") == "float32[1,1,2,1] {6,9}");
  CHECK(masked(24, "int8[3] m = {-100, 0, 0}") == "float32[1,1,2,1] {13.5,13.5}");
  CHECK(masked(24, "float m = {2}") == "float32[1,1,2,1] {10,10}");
  CHECK(masked(23, "bool[2] m = {1, 1}") == error("does not broadcast"));
  CHECK(masked(24, "bool[4] m = {1, 1, 1, 1}") == error("does not broadcast"));
}

TEST_CASE("Attention hides keys as if it added -infinity to their scores") {
  CHECK(evaluate(23, "y = Attention<is_causal = 1>(q, k, v)", level) == "float32[1,1,2,1] {3,6}");
  const std::string padded = R"(y = Attention(q, k, v, "", "", "", n))";
  CHECK(evaluate(24, padded, level + ", int64[1] n = {2}") == "float32[1,1,2,1] {6,6}");
  CHECK(evaluate(24, padded, level + ", int64[1] n = {9}") == "float32[1,1,2,1] {10,10}");
  CHECK(evaluate(23, "w = Sqrt(s) y = Attention<is_causal = 1>(q, k, w) z = IsNaN(y)",
                 level + ", float[1,1,3,1] s = {1, 1, -1}") == "bool[1,1,2,1] {1,1}");
}

TEST_CASE("A query from which Attention hides every key gives zeros") {
  CHECK(masked(23, "bool[2,1] m = {0, 1}") == "float32[1,1,2,1] {0,10}");
  CHECK(masked(24, "float[2,2] m = {0, 0, -inf, -inf}") == "float32[1,1,2,1] {6,0}");
  CHECK(evaluate(23, "y = Attention<is_causal = 1>(q, k, v, m)", level + ", bool[3] m = {0, 1, 1}") ==
        "float32[1,1,2,1] {0,9}");
  CHECK(evaluate(23, "y, a, b, p = Attention<qk_matmul_output_mode = 3>(q, k, v, m) z = Identity(p)",
                 level + ", bool[2,3] m = {0, 0, 0, 0, 1, 0}") == "float32[1,1,2,3] {0,0,0,0,1,0}");
}

TEST_CASE("Causal queries of Attention end where the padding of the keys begins") {
  const std::string causal = R"(y = Attention<is_causal = 1>(q, k, v, "", "", "", n))";
  CHECK(evaluate(24, causal, level + ", int64[1] n = {3}") == "float32[1,1,2,1] {6,10}");
  CHECK(evaluate(24, causal, level + ", int64[1] n = {2}") == "float32[1,1,2,1] {3,6}");
  CHECK(evaluate(24, causal, level + ", int64[1] n = {1}") == "float32[1,1,2,1] {0,3}");
  CHECK(evaluate(24, causal, level + ", int64[1] n = {0}") == "float32[1,1,2,1] {0,0}");
}

TEST_CASE("Attention gives its scores at each stage") {
  const auto scores = [](const std::string& mode) {
    return evaluate(23,
                    "y, a, b, s = Attention<scale = 0.5, softcap = 2.0, qk_matmul_output_mode = " + mode +
                        ">(q, k, k, m) z = Identity(s)",
                    "float[1,1,1,1] q = {2}, float[1,1,2,1] k = {0, 2}, float[2] m = {1, 0}");
  };
  CHECK(scores("0") == "float32[1,1,1,2] {0,2}");
  CHECK(scores("1") == "float32[1,1,1,2] {0,1.52319}");  // 2 tanh(1)
  CHECK(scores("2") == "float32[1,1,1,2] {1,1.52319}");
  CHECK(scores("3") == "float32[1,1,1,2] {0.372107,0.627893}");
  CHECK(scores("4") == error("qk_matmul_output_mode"));
}

TEST_CASE("Attention takes two float types, and empty tensors") {
  CHECK(evaluate(23, "y, pk, pv = Attention(q, k, w)", level + ", double[1,1,3,1] w = {1, 2, 6}") ==
        "float32[1,1,2,1] {3,3}; float32[1,1,3,1] {0,0,0}; float64[1,1,3,1] {1,2,6}");
  CHECK(evaluate_in_float64(23, "y = Attention<softmax_precision = 1>(q, k, v)", level) ==
        "float64[1,1,2,1] {10,10}");
  CHECK(evaluate(23, "y = Attention(q, e, e)", level + ", float[1,1,0,1] e = {}") ==
        "float32[1,1,2,1] {0,0}");
  CHECK(evaluate(23, "y = Attention(a, b, v)", level + ", float[1,1,1,0] a = {}, float[1,1,3,0] b = {}") ==
        "float32[1,1,1,1] {10}");
  CHECK(evaluate(23, R"(y, pk, pv = Attention(e, e, e, "", k, v))", level + ", float[1,1,0,1] e = {}") ==
        "float32[1,1,0,1] {}; float32[1,1,3,1] {0,0,0}; float32[1,1,3,1] {3,9,18}");
}

TEST_CASE("The shapes of Attention") {
  CHECK(infer(23, R"(y, a, b, s = Attention<q_num_heads = 4, kv_num_heads = 2>(q, k, v, "", pk, pv))",
              "float[N,S,32] q, float[N,S,16] k, float[N,S,6] v, float[N,2,P,8] pk, float[N,2,P,3] pv") ==
        "float32[N,S,12]; float32[N,2,P + S,8]; float32[N,2,P + S,3]; float32[N,4,S,P + S]");
  const std::string plain = "y = Attention(q, k, k)";
  CHECK(infer(23, plain, "float[N,3,S,8] q, float[N,2,T,8] k") == error("no multiple"));
  CHECK(infer(23, plain, "float[N,3,S,8] q, float[N,0,T,8] k") == error("no multiple"));
  CHECK(infer(23, plain, "float[N,2,S,8] q, float[N,2,T,4] k") == error("heads of size 8"));
  CHECK(infer(23, plain, "float[2,2,S,8] q, float[1,2,T,8] k") == error("one batch size"));
  CHECK(infer(23, plain, "float[N,S,8] q, float[N,T,8] k") == error("num_heads"));
  CHECK(infer(23, "y = Attention<q_num_heads = 3, kv_num_heads = 3>(q, q, q)", "float[N,S,8] q") ==
        error("does not split"));
  CHECK(infer(23, R"(y = Attention(q, q, q, "", q))", "float[N,2,S,8] q") == error("together"));
}

TEST_CASE("RotaryEmbedding") {
  // Position 0 does not turn, and position 1 turns by a right angle.
  const std::string x =
      "float[1,1,5] x = {1, 2, 3, 4, 5}, float[2,2] c = {1, 1, 0, 0}, float[2,2] s = {0, 0, 1, 1}";
  const std::string halves = "y = RotaryEmbedding<num_heads = 1, rotary_embedding_dim = 4>(x, c, s, p)";
  CHECK(evaluate(23, halves, x + ", int64[1,1] p = {1}") == "float32[1,1,5] {-3,-4,1,2,5}");
  CHECK(evaluate_in_float64(23, halves, x + ", int64[1,1] p = {-1}") == "float64[1,1,5] {-3,-4,1,2,5}");
  CHECK(evaluate(23, halves, x + ", int64[1,1] p = {2}") == error("out of range"));
  CHECK(evaluate(23, halves, x + ", int64[1,1] p = {-3}") == error("out of range"));
  CHECK(evaluate(23, "y = RotaryEmbedding<interleaved = 1>(x, c, s)",
                 "float[2,1,1,2] x = {1, 2, 3, 4}, float[1,1,1] c = {0}, float[1,1,1] s = {1}") ==
        "float32[2,1,1,2] {-2,1,-4,3}");
  const std::string caches = ", float[M,4] c, int64[N,S] p";
  CHECK(infer(23, "y = RotaryEmbedding(x, c, c, p)", "float[N,H,S,8] x" + caches) == "float32[N,H,S,8]");
  CHECK(infer(23, "y = RotaryEmbedding(x, c, c, p)", "float[N,H,S,6] x" + caches) == error("4 angles"));
  CHECK(infer(23, "y = RotaryEmbedding<rotary_embedding_dim = 8>(x, c, c, p)", "float[N,H,S,6] x" + caches) ==
        error("rotary_embedding_dim"));
}

TEST_CASE("LinearAttention") {
  const std::string x = "float[1,2,1] q = {1, 2}, float[1,2,1] k = {1, 2}, float[1,2,1] v = {4, 5}";
  const auto rule = [](const std::string& name, const std::string& rest) {
    return "y, s = LinearAttention<q_num_heads = 1, kv_num_heads = 1, update_rule = \"" + name +
           "\">(q, k, v" + rest + ")";
  };
  CHECK(evaluate_in_float64(27, rule("linear", ""), x) == "float64[1,2,1] {4,28}; float64[1,1,1,1] {14}");
  // The state becomes 0.5 * 4 = 2, then 2 + 2 * 0.5 * (5 - 2 * 2) = 3.
  CHECK(evaluate(27, rule("delta", R"(, "", "", b)"), x + ", float[1,2,1] b = {0.5, 0.5}") ==
        "float32[1,2,1] {2,6}; float32[1,1,1,1] {3}");
  CHECK(evaluate(27, rule("linear", ", p"),
                 "float[1,0,1] q = {}, float[1,0,1] k = {}, float[1,0,1] v = {}, float[1,1,1,1] p = {7}") ==
        "float32[1,0,1] {}; float32[1,1,1,1] {7}");
  const std::string open = "float16[N,T,8] q, float16[N,T,8] k, float16[N,T,4] v";
  CHECK(infer(27, rule("linear", ", p"), open + ", float[N,1,8,4] p") == "float16[N,T,4]; float32[N,1,8,4]");
  CHECK(infer(27, rule("gated", ""), open) == error("needs decay"));
  CHECK(infer(27, rule("linear", R"(, "", q)"), open) == error("takes no decay"));
  CHECK(infer(27, rule("gated", R"(, "", v)"), open) == error("decay must have the shape"));
}

TEST_CASE("CausalConvWithState") {
  const std::string weights = ", float[1,1,3] w = {100, 10, 1}, float[1,1,2] p = {4, 5}";
  const std::string carried = R"(y, s = CausalConvWithState(x, w, "", p))";
  CHECK(evaluate_in_float64(27, carried, "float[1,1,1] x = {6}" + weights) ==
        "float64[1,1,1] {456}; float64[1,1,2] {5,6}");
  CHECK(evaluate(27, carried, "float[1,1,0] x = {}" + weights) == "float32[1,1,0] {}; float32[1,1,2] {4,5}");
  const std::string fresh = "y, s = CausalConvWithState(x, w)";
  CHECK(infer(27, fresh, "float[N,8,T] x, float[8,1,4] w") == "float32[N,8,T]; float32[N,8,3]");
  CHECK(infer(27, fresh, "float[N,8,T] x, float[4,1,4] w") == error("the weight"));
  CHECK(infer(27, fresh, "float[N,8,T] x, float[8,1,0] w") == error("empty"));
}

TEST_CASE("The modifiers of FlexAttention read outer values, and keep the shape") {
  const auto flex = [](const std::string& nodes) {
    return "y = ai.onnx.preview.FlexAttention<softmax_precision = 1, prob_mod = g (float[1,1,2,3] p) => "
           "(float[A,B,C,D] r) {" +
           nodes + "}>(q, k, v)";
  };
  const std::string inputs = level + ", float[3] f = {3, 0, 1}";
  CHECK(evaluate(26, flex("r = Mul(p, f)"), inputs) == "float32[1,1,2,1] {9,9}");
  CHECK(evaluate_in_float64(26, flex("r = Mul(p, f)"), inputs) == "float64[1,1,2,1] {9,9}");
  CHECK(evaluate(26, flex("r = Mul(p, f)"),
                 "double[1,1,2,1] q = {0, 0}, double[1,1,3,1] k = {0, 0, 0}, double[1,1,3,1] v = {3, 9, 18}, "
                 "float[3] f = {3, 0, 1}") == "float64[1,1,2,1] {9,9}");
  CHECK(evaluate(26, flex("r = Transpose(p)"), inputs) == error("prob_mod must give"));
  CHECK(infer(26, "y = ai.onnx.preview.FlexAttention(q, k, v)",
              "float[N,4,S,8] q, float[N,2,T,8] k, float[N,2,T,3] v") == "float32[N,4,S,3]");
}

TEST_CASE("The shapes of the attentions of com.microsoft") {
  CHECK(infer(17, R"(y, p = com.microsoft.Attention<num_heads = 2>(x, w, "", m, past))",
              "float[N,S,5] x, float[5,24] w, int32[N] m, float[2,N,2,P,4] past") ==
        "float32[N,S,8]; float32[2,N,2,P + S,4]");
  CHECK(infer(17, "y, a, b = com.microsoft.MultiHeadAttention<num_heads = 2>(x)", "float[N,S,2,3,4] x") ==
        "float32[N,S,8]; float32[N,2,S,4]; float32[N,2,S,4]");
  const std::string grouped =
      R"(y, a = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1>(x, "", "", p, p, n, t))";
  const std::string inputs = "float[N,1,32] x, float[N,1,8,8] p, int32[N] n, int32 t";
  CHECK(infer(17, grouped, inputs) == "float32[N,1,16]; float32[N,1,?,8]");
  CHECK(infer(17, grouped, inputs + " = {3}") == "float32[N,1,16]; float32[N,1,8,8]");
  CHECK(infer(17, grouped, inputs + " = {9}") == "float32[N,1,16]; float32[N,1,9,8]");
  CHECK(infer(17, grouped, inputs + " = {10}") == error("total_sequence_length"));
}

TEST_CASE("The operators of com.microsoft refuse by name what they lack, and check their positions") {
  const std::string x =
      "float[1,1,2] x = {1, 2}, float[2,6] w = {1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1}, float[1,1] c = {1}, "
      "int32[1] one = {1}, int32[1] minus = {-1}, int32[1,1,1,1] m = {1}";
  const auto run = [&](const std::string& node) { return evaluate(17, "y = com.microsoft." + node, x); };
  CHECK(run("Attention<num_heads = 1>(x, w)") == "float32[1,1,2] {1,2}");
  CHECK(run("Attention<num_heads = 1, do_rotary = 1>(x, w)") == error("\"do_rotary\" is not supported"));
  CHECK(run("Attention<num_heads = 1, novelty = 1>(x, w)") == error("\"novelty\" is not supported"));
  CHECK(run(R"(Attention<num_heads = 1>(x, w, "", m))") == error("rank 4 is not supported"));
  CHECK(run(R"(Attention<num_heads = 1>(x, w, "", minus))") == error("negative position"));
  CHECK(run("Attention<num_heads = 0>(x, w)") == error("must be positive"));
  CHECK(run(R"(MultiHeadAttention<num_heads = 1>(x, x, x, "", "", "", "", "", one))") ==
        error("\"past_sequence_length\" is not supported"));
  CHECK(run("MultiHeadAttention<num_heads = 1>(x, x, one)") == error("must hold floats"));
  const std::string grouped = "GroupQueryAttention<num_heads = 1, kv_num_heads = 1";
  const std::string operands = R"(>(x, x, x, "", "", one, one))";
  CHECK(run(grouped + operands) == error("seqlens_k holds 1"));
  CHECK(run(grouped + ", k_quant_type = \"PER_TENSOR\"" + operands) ==
        error("\"k_quant_type\" is not supported"));
  CHECK(run("RotaryEmbedding(x, one, c, c)") == error("out of range"));
  CHECK(run("RotaryEmbedding(x, minus, c, c)") == error("out of range"));
  CHECK(run("RotaryEmbedding<scale = 2.0>(x, one, c, c)") == error("\"scale\" is not supported"));
}

}  // namespace
}  // namespace onnxhone::testing
