#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

TEST_CASE("Softmax and its kin flatten their input before opset 13") {
  const char* x = "float[1,2,2] x = {0, 0, 0, -inf}";
  CHECK(evaluate(1, "y = Softmax(x)", x) == "float32[1,2,2] {0.333333,0.333333,0.333333,0}");
  CHECK(evaluate(13, "y = Softmax(x)", x) == "float32[1,2,2] {0.5,0.5,1,0}");
  CHECK(evaluate(13, "y = Softmax<axis = 1>(x)", x) == "float32[1,2,2] {0.5,1,0.5,0}");
  CHECK(evaluate(11, "y = LogSoftmax(x)", x) == "float32[1,2,2] {-1.09861,-1.09861,-1.09861,-inf}");
  CHECK(evaluate(13, "y = LogSoftmax(x)", x) == "float32[1,2,2] {-0.693147,-0.693147,0,-inf}");
  CHECK(evaluate(11, "y = Hardmax(x)", x) == "float32[1,2,2] {1,0,0,0}");
  CHECK(evaluate(13, "y = Hardmax<axis = 1>(x)", x) == "float32[1,2,2] {1,1,0,0}");
}

TEST_CASE("Softmax takes large and empty inputs, and checks its axis") {
  CHECK(evaluate(13, "y = Softmax(x)", "double[2] x = {9000, 9000}") == "float64[2] {0.5,0.5}");
  CHECK(evaluate(13, "y = Softmax(x)", "float[2,0] x = {}") == "float32[2,0] {}");
  CHECK(evaluate(13, "y = Hardmax(x)", "float[2,0] x = {}") == "float32[2,0] {}");
  CHECK(evaluate(13, "y = Softmax(x)", "float x = {1}") == error("out of range for rank 0"));
  CHECK(infer(11, "y = Softmax(x)", "float[N,C,2] x") == "float32[N,C,2]");
}

// The channels of x are {1, 3} and {10, 30}.
constexpr const char* batch =
    "float[2,2,1] x = {1, 10, 3, 30}, float[2] s = {2, 4}, float[2] b = {0, 1}, float[2] m = {1, 2}, "
    "float[2] v = {4, 16}";

TEST_CASE("BatchNormalization uses the given statistics for inference") {
  const char* expected = "float32[2,2,1] {0,9,2,29}";
  CHECK(evaluate(15, "y = BatchNormalization<epsilon = 0.0>(x, s, b, m, v)", batch) == expected);
  CHECK(evaluate(7, "y = BatchNormalization<epsilon = 0.0, spatial = 0>(x, s, b, m, v)", batch) == expected);
  CHECK(evaluate(6, "y = BatchNormalization<epsilon = 0.0, is_test = 1>(x, s, b, m, v)", batch) == expected);
  CHECK(evaluate(15, "y = BatchNormalization<epsilon = 3.0>(x, p, p, p, p)",
                 "float[2] x = {3, 5}, double[1] p = {1}") == "float32[2] {2,3}");
  CHECK(evaluate(7, "y = BatchNormalization<epsilon = 0.0, spatial = 0>(x, s, s, v, v)",
                 "float[1,1,2] x = {2, 3}, float[1,2] s = {1, 10}, float[1,2] v = {1, 1}") ==
        "float32[1,1,2] {2,30}");
}

TEST_CASE("BatchNormalization uses the batch's statistics for training") {
  const std::string y = "float32[2,2,1] {-2,-3,2,5}";
  const std::string running = y + "; float32[2] {1.25,6.5}; float32[2] {3.25,37}";
  CHECK(evaluate(6, "y = BatchNormalization<epsilon = 0.0>(x, s, b, m, v)", batch) == y);
  CHECK(evaluate(
            15,
            "y, p, q = BatchNormalization<epsilon = 0.0, momentum = 0.75, training_mode = 1>(x, s, b, m, v)",
            batch) == running);
  CHECK(evaluate(9, "y, p, q, r, t = BatchNormalization<epsilon = 0.0, momentum = 0.75>(x, s, b, m, v)",
                 batch) == running + "; float32[2] {2,20}; float32[2] {1,100}");
}

TEST_CASE("BatchNormalization checks its parameters") {
  const char* node = "y = BatchNormalization(x, p, p, p, p)";
  CHECK(infer(15, node, "float[N,C,H] x, float[3] p") == "float32[N,3,H]");
  CHECK(infer(15, node, "float[N,2,H] x, float[3] p") == error("must have the shape [2], not [3]"));
  CHECK(infer(15, node, "float x, float[1] p") == error("rank 1 or more"));
  CHECK(evaluate(15, node, "float[0,1] x = {}, float[1] p = {1}") == "float32[0,1] {}");
  CHECK(evaluate(15, "y, p, q = BatchNormalization(x, s, b, m, v)", batch) == error("not in training mode"));
}

TEST_CASE("LayerNormalization gives its statistics, and broadcasts its parameters") {
  const auto run = [](std::string_view outputs, int axis, std::string_view parameters) {
    return evaluate(17, text_of(outputs, " = LayerNormalization<epsilon = 0.0, axis = ", axis, ">(x, s, b)"),
                    text_of("float[2,2] x = {1, 5, 5, 1}, ", parameters));
  };
  CHECK(run("y, m, d", -1, "float[2] s = {2, 3}, float[2] b = {0, 1}") ==
        "float32[2,2] {-2,4,2,-2}; float32[2,1] {3,3}; float32[2,1] {0.5,0.5}");
  CHECK(run("y", 0, "float[2] s = {2, 3}, float b = {1}") == "float32[2,2] {-1,4,3,-2}");
  CHECK(run("y", 1, "float[2,1] s = {2, 3}, float[2] b = {0, 1}") == "float32[2,2] {-2,3,3,-2}");
  CHECK(run("y", 1, "float[3] s = {1, 1, 1}, float b = {0}") == error("does not broadcast"));
  CHECK(run("y", 2, "float s = {1}, float b = {0}") == error("out of range"));
  CHECK(infer(17, "y, m = LayerNormalization<axis = 1>(x, s)", "float16[N,C,4] x, float16[4] s") ==
        "float16[N,C,4]; float32[N,1,1]");
  CHECK(evaluate(17, "y = LayerNormalization(x, s)", "float[0,1] x = {}, float[1] s = {1}") ==
        "float32[0,1] {}");
}

TEST_CASE("RMSNormalization does not center, and takes the type of its scale") {
  const char* node = "y = RMSNormalization<epsilon = 0.0>(x, s)";
  CHECK(evaluate(23, node, "float[2] x = {1, 7}, float[2] s = {5, 10}") == "float32[2] {1,14}");
  CHECK(evaluate(23, node, "float[2] x = {1, 7}, double[1] s = {5}") == "float64[2] {1,7}");
}

TEST_CASE("Instance and group normalization scale each channel, or before opset 21 each group") {
  const char* inputs =
      "float[1,2,2] x = {1, 5, 5, 1}, float[2] s = {2, 3}, float[2] b = {0, 1}, float[1] g = {4}";
  CHECK(evaluate(6, "y = InstanceNormalization<epsilon = 0.0>(x, s, b)", inputs) ==
        "float32[1,2,2] {-2,2,4,-2}");
  CHECK(evaluate(21, "y = GroupNormalization<epsilon = 12.0, num_groups = 1>(x, s, b)", inputs) ==
        "float32[1,2,2] {-1,1,2.5,-0.5}");
  CHECK(evaluate(18, "y = GroupNormalization<epsilon = 0.0, num_groups = 1>(x, g, g)", inputs) ==
        "float32[1,2,2] {0,8,8,0}");
  CHECK(evaluate(21, "y = GroupNormalization<num_groups = 3>(x, s, b)", inputs) ==
        error("do not split into 3"));
  CHECK(evaluate(21, "y = GroupNormalization<num_groups = 0>(x, s, b)", inputs) ==
        error("do not split into 0"));
  CHECK(evaluate(6, "y = InstanceNormalization(x, g, b)", inputs) ==
        error("must have the shape [2], not [1]"));
}

TEST_CASE("LpNormalization leaves a line of zeros at zero") {
  const char* x = "float[2,2] x = {3, -4, 0, 0}";
  CHECK(evaluate(1, "y = LpNormalization(x)", x) == "float32[2,2] {0.6,-0.8,0,0}");
  CHECK(evaluate(22, "y = LpNormalization<p = 1, axis = 0>(x)", x) == "float32[2,2] {1,-1,0,0}");
  CHECK(evaluate(22, "y = LpNormalization<p = 3>(x)", x) == error("p must be 1 or 2"));
}

TEST_CASE("MeanVarianceNormalization works on each channel by default") {
  const char* x = "float[2,2,1,1] x = {1, 10, 3, 10}";
  CHECK(evaluate(9, "y = MeanVarianceNormalization(x)", x) == "float32[2,2,1,1] {-1,0,1,0}");
  CHECK(evaluate(13, "y = MeanVarianceNormalization<axes = [1]>(x)", x) == "float32[2,2,1,1] {-1,1,-1,1}");
  CHECK(evaluate(13, "y = MeanVarianceNormalization(x)", "float[1,1] x = {1}") == error("out of range"));
}

TEST_CASE("LRN's window of an even size reaches further up than down") {
  const char* x = "float[1,3,1] x = {1, 2, 3}";
  CHECK(evaluate(1, "y = LRN<size = 2, alpha = 2.0, beta = 1.0, bias = 3.0>(x)", x) ==
        "float32[1,3,1] {0.125,0.125,0.25}");
  CHECK(evaluate(13, "y = LRN<size = 9, alpha = 9.0, beta = 0.5, bias = 2.0>(x)", x) ==
        "float32[1,3,1] {0.25,0.5,0.75}");
  CHECK(evaluate(13, "y = LRN<size = 0>(x)", x) == error("must be positive"));
  CHECK(evaluate(13, "y = LRN<size = 1>(x)", "float[1] x = {1}") == error("rank 2 or more"));
}

}  // namespace
}  // namespace onnxhone::testing
