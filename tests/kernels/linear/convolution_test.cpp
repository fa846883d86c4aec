#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

// Each digit of a result shows what one tap read.
std::string on_ramp(const std::string& op, int opset = 22) {
  return evaluate(opset, "y = " + op + "(x, w)", "float[1,1,4] x = {1,2,3,4}, float[1,1,2] w = {10,1}");
}

TEST_CASE("Conv pads, strides and dilates") {
  CHECK(on_ramp("Conv", 1) == "float32[1,1,3] {12,23,34}");
  CHECK(on_ramp("Conv<pads = [1,2], strides = [2]>") == "float32[1,1,3] {1,23,40}");
  CHECK(on_ramp("Conv<dilations = [2], auto_pad = \"VALID\">") == "float32[1,1,2] {13,24}");
  CHECK(on_ramp("Conv<auto_pad = \"SAME_UPPER\">") == "float32[1,1,4] {12,23,34,40}");
  CHECK(on_ramp("Conv<auto_pad = \"SAME_LOWER\", dilations = [3]>") == "float32[1,1,4] {2,3,14,20}");
  CHECK(on_ramp("Conv<auto_pad = \"SAME_UPPER\", strides = [4]>") == "float32[1,1,1] {12}");
}

TEST_CASE("Conv with groups and a bias") {
  constexpr auto node = "y = Conv<group = 2>(x, w, b)";
  constexpr auto inputs =
      "float[1,4,1,1] x = {1,2,3,4}, float[2,2,1,1] w = {10,1,10,1}, float[2] b = {100,200}";
  CHECK(evaluate(11, node, inputs) == "float32[1,2,1,1] {112,234}");
  CHECK(evaluate_in_float64(11, node, inputs) == "float64[1,2,1,1] {112,234}");
}

TEST_CASE("Conv's shape") {
  constexpr auto same = "y = Conv<pads = [1,1,1,1]>(x, w)";
  CHECK(infer(11, same, "float[N,3,H,W] x, float[8,3,3,3] w") == "float32[N,8,H,W]");
  CHECK(infer(11, same, "float[] x, float[8,3,3,3] w") == "float32[?,8,?,?]");
  CHECK(infer(11, same, "float[N,3,5,5] x, float[8,3,K,K] w") == "float32[N,8,?,?]");
  CHECK(infer(11, same, "float[N,3,5,5] x, float[8,4,3,3] w") ==
        error("the input has 3 channels, but the weight expects 4"));
  CHECK(infer(11, same, "float[N,3,5] x, float[8,3,3,3] w") == error("differ in rank"));
  CHECK(infer(11, "y = Conv(x, w, b)", "float[1,1,5] x, float[8,1,3] w, float[7] b") == error("bias"));
  CHECK(infer(11, "y = Conv<group = 2>(x, w)", "float[1,2,5] x, float[3,1,3] w") == error("2 groups"));
}

TEST_CASE("bad windows are refused") {
  CHECK(on_ramp("Conv<strides = [0]>") == error("strides is [0]"));
  CHECK(on_ramp("Conv<pads = [1]>") == error("should have 2 entries"));
  CHECK(on_ramp("Conv<pads = [-1,0]>") == error("pads is [-1,0]"));
  CHECK(on_ramp("Conv<kernel_shape = [3]>") == error("kernel_shape is [3]"));
  CHECK(on_ramp("Conv<auto_pad = \"SAME\">") == error("auto_pad is \"SAME\""));
  CHECK(on_ramp("Conv<group = 0>") == error("group is 0"));
  CHECK(on_ramp("Conv<dilations = [4]>") == error("the window spans 5 elements"));
  CHECK(on_ramp("Conv<dilations = [2000000000], pads = [0,2000000000]>") == error("far larger"));
  CHECK(on_ramp("ConvTranspose<pads = [3,3]>") == error("exceed"));
}

TEST_CASE("ConvTranspose") {
  CHECK(on_ramp("ConvTranspose", 1) == "float32[1,1,5] {10,21,32,43,4}");
  CHECK(on_ramp("ConvTranspose<strides = [2], pads = [3,1]>") == "float32[1,1,4] {2,30,3,40}");
  CHECK(on_ramp("ConvTranspose<dilations = [2], output_padding = [1]>") ==
        "float32[1,1,7] {10,20,31,42,3,4,0}");
  CHECK(on_ramp("ConvTranspose<auto_pad = \"SAME_UPPER\">") == "float32[1,1,4] {10,21,32,43}");
  CHECK(on_ramp("ConvTranspose<auto_pad = \"SAME_LOWER\">") == "float32[1,1,4] {21,32,43,4}");
  CHECK(on_ramp("ConvTranspose<output_shape = [4]>") == "float32[1,1,4] {21,32,43,4}");
  CHECK(on_ramp("ConvTranspose<output_shape = [1,1,7]>") == "float32[1,1,7] {10,21,32,43,4,0,0}");
  CHECK(evaluate(11, "y = ConvTranspose<group = 2>(x, w, b)",
                 "float[1,2,1] x = {1,2}, float[2,2,1] w = {1,2,3,4}, float[4] b = {10,20,30,40}") ==
        "float32[1,4,1] {11,22,36,48}");
  CHECK(infer(11, "y = ConvTranspose<strides = [2], pads = [1,1]>(x, w)", "float[N,4,L] x, float[4,6,4] w") ==
        "float32[N,6,2*L]");
}

TEST_CASE("a convolution of nothing leaves the bias") {
  const auto biased = [](const std::string& op, const std::string& inputs) {
    return evaluate(22, "y = " + op + "(x, w, b)", inputs + ", float[1] b = {7}");
  };
  CHECK(biased("Conv", "float[0,1,4] x = {}, float[1,1,2] w = {1,2}") == "float32[0,1,3] {}");
  CHECK(biased("Conv", "float[1,0,3] x = {}, float[1,0,2] w = {}") == "float32[1,1,2] {7,7}");
  CHECK(biased("Conv<pads = [1,1]>", "float[1,1,0] x = {}, float[1,1,1] w = {2}") == "float32[1,1,2] {7,7}");
  CHECK(biased("Conv", "float[1,1,0] x = {}, float[1,1,1] w = {2}") == error("no room for a window"));
  CHECK(biased("ConvTranspose", "float[1,0,2] x = {}, float[0,1,2] w = {}") == "float32[1,1,3] {7,7,7}");
}

}  // namespace
}  // namespace onnxhone::testing
