#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

std::string pooled(const std::string& op, int opset = 22) {
  return evaluate(opset, "y = " + op + "(x)", "float[1,1,5] x = {3,-4,0,6,-8}");
}

TEST_CASE("MaxPool leaves out the padding") {
  CHECK(pooled("MaxPool<kernel_shape = [2], pads = [1,1]>", 1) == "float32[1,1,6] {3,3,0,6,6,-8}");
  CHECK(pooled("MaxPool<kernel_shape = [2], dilations = [3]>") == "float32[1,1,2] {6,-4}");
  CHECK(evaluate(12, "y = MaxPool<kernel_shape = [2], pads = [0,1]>(x)", "int8[1,1,2] x = {127,-128}") ==
        "int8[1,1,2] {127,-128}");
}

TEST_CASE("ceil_mode adds a window only if it starts inside the input") {
  CHECK(pooled("MaxPool<kernel_shape = [2], strides = [2]>") == "float32[1,1,2] {3,6}");
  CHECK(pooled("MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1>") == "float32[1,1,3] {3,6,-8}");
  CHECK(pooled("MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1, pads = [1,1]>", 10) ==
        "float32[1,1,3] {3,0,6}");
}

TEST_CASE("MaxPool's indices name the first maximum, counting through all channels") {
  constexpr auto input = "float[1,2,2,3] x = {0,7,7,1,2,3, 0,1,2,9,4,5}";
  CHECK(evaluate(8, "y, i = MaxPool<kernel_shape = [2,2]>(x)", input) ==
        "float32[1,2,1,2] {7,7,9,5}; int64[1,2,1,2] {1,1,9,11}");
  CHECK(evaluate(8, "y, i = MaxPool<kernel_shape = [2,2], storage_order = 1>(x)", input) ==
        "float32[1,2,1,2] {7,7,9,5}; int64[1,2,1,2] {2,2,7,11}");
}

TEST_CASE("AveragePool counts the padding on request, but never the overhang") {
  CHECK(pooled("AveragePool<kernel_shape = [2], strides = [2], pads = [1,0]>", 1) ==
        "float32[1,1,3] {3,-2,-1}");
  CHECK(pooled("AveragePool<kernel_shape = [2], strides = [2], pads = [1,0], count_include_pad = 1>") ==
        "float32[1,1,3] {1.5,-2,-1}");
  CHECK(pooled("AveragePool<kernel_shape = [4], strides = [3], pads = [0,1], ceil_mode = 1, "
               "count_include_pad = 1>") == "float32[1,1,2] {1.25,-0.666667}");
}

TEST_CASE("LpPool") {
  CHECK(pooled("LpPool<kernel_shape = [2], strides = [3]>") == "float32[1,1,2] {5,10}");
  CHECK(pooled("LpPool<kernel_shape = [2], strides = [3], p = 1.0>", 1) == "float32[1,1,2] {7,14}");
  CHECK(pooled("LpPool<kernel_shape = [2], p = 0>") == error("p is 0"));
}

TEST_CASE("global pools") {
  constexpr auto input = "float[1,2,1,2] x = {3,-4,-6,-8}";
  CHECK(evaluate(1, "y = GlobalAveragePool(x)", input) == "float32[1,2,1,1] {-0.5,-7}");
  CHECK(evaluate(1, "y = GlobalMaxPool(x)", input) == "float32[1,2,1,1] {3,-6}");
  CHECK(evaluate(2, "y = GlobalLpPool(x)", input) == "float32[1,2,1,1] {5,10}");
  CHECK(infer(22, "y = GlobalMaxPool(x)", "float[N,C,H,W] x") == "float32[N,C,1,1]");
  CHECK(infer(22, "y = GlobalMaxPool(x)", "float[N] x") == error("lacks the axes"));
}

TEST_CASE("pools of nothing") {
  CHECK(evaluate(22, "y = MaxPool<kernel_shape = [2]>(x)", "float[0,1,3] x = {}") == "float32[0,1,2] {}");
  CHECK(evaluate(22, "y = GlobalMaxPool(x)", "float[1,1,0] x = {}") == "float32[1,1,1] {-inf}");
  CHECK(pooled("MaxPool<kernel_shape = [6], strides = [2]>") == error("the window spans 6 elements"));
}

TEST_CASE("a pool's shape") {
  constexpr auto node = "y = MaxPool<kernel_shape = [3,3], strides = [1,2], pads = [1,0,1,0]>(x)";
  CHECK(infer(22, node, "float[N,C,H,112] x") == "float32[N,C,H,55]");
  CHECK(infer(22, node, "float[] x") == "float32[?,?,?,?]");
  CHECK(infer(22, node, "float[N,C,H] x") == error("1 spatial axes, but the kernel has 2"));
}

TEST_CASE("MaxUnpool") {
  const std::string inputs = "float[1,2,1] x = {5,6}, int64[1,2,1] i = {1,2}";
  CHECK(evaluate(9, "y = MaxUnpool<kernel_shape = [2]>(x, i)", inputs) == "float32[1,2,2] {0,5,6,0}");
  CHECK(evaluate(9, "y = MaxUnpool<kernel_shape = [1]>(x, i)", inputs) == error("the index 2 is outside"));
  constexpr auto sized = "y = MaxUnpool<kernel_shape = [2]>(x, i, s)";
  CHECK(evaluate(22, sized, inputs + ", int64[3] s = {1,2,3}") == "float32[1,2,3] {0,5,0,6,0,0}");
  CHECK(evaluate(22, sized, inputs + ", int64[3] s = {1,2,1}") == error("must be at least [1,2,2]"));
}

}  // namespace
}  // namespace onnxhone::testing
