// test_against_onnxruntime.py checks the values of the operators that onnxruntime runs.
#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

TEST_CASE("an operator without a schema checks its own operands") {
  CHECK(infer(9, "y = Affine()") == error("input 0 is missing"));
  CHECK(infer(9, "y = Affine(x, x)", "float[2] x") == error("takes at most 1"));
  CHECK(infer(9, "y, z = Affine(x)", "float[2] x") == error("gives at most 1"));
  CHECK(infer(9, "y = Affine(x)", "int32[2] x") == error("must hold floats"));
  CHECK(evaluate(9, "y = Affine<alpha = 2>(x)", "float x = {1}") == error("wrong type"));
  CHECK(evaluate(9, "y = ScaledTanh<alpha = 2.0>(x)", "float x = {1}") == error("\"beta\" is missing"));
  CHECK(infer(9, "y = DynamicSlice(x, , e)", "float[2] x, int64[1] e") == error("input 1 is missing"));
  CHECK(infer(13, "y = com.microsoft.BiasGelu(x)", "float[2] x") == error("input 1 is missing"));
  CHECK(infer(13, "y = com.microsoft.BiasGelu(x, b)", "float[2] x, double[2] b") ==
        error("one element type"));
  CHECK(infer(13, "y = com.microsoft.FastGelu(x, b)", "float[N,2] x, float[3] b") == error("does not match"));
  CHECK(evaluate(99, "y = Affine(x)", "float x = {1}") == error("cannot run"));
}

TEST_CASE("the experimental functions take every float type, scalars and empty tensors") {
  CHECK(evaluate(1, "y = Affine<alpha = 2.0, beta = 1.0>(x)", "double x = {3}") == "float64[] {7}");
  CHECK(evaluate(1, "h = Cast<to = \"FLOAT16\">(x) y = Scale<scale = 0.5>(h)", "float x = {3}") ==
        "float16[] {1.5}");
  CHECK(evaluate(9, "y = ThresholdedRelu(x)", "float[2] x = {1, 2}") == "float32[2] {0,2}");
  CHECK(evaluate(9, "y = ScaledTanh<alpha = 2.0, beta = 1.0>(x)", "float[0] x = {}") == "float32[0] {}");
  CHECK(evaluate_in_float64(9, "y = ParametricSoftplus<alpha = 2.0, beta = 3.0>(x)",
                            "float[2] x = {0, 1000}") == "float64[2] {1.38629,6000}");
}

TEST_CASE("ImageScaler and Crop check their image") {
  const char* x = "float[1,2,1,1] x = {1, 2}";
  CHECK(evaluate(7, "y = ImageScaler<scale = 3.0>(x)", x) == "float32[1,2,1,1] {3,6}");
  CHECK(evaluate(7, "y = ImageScaler<bias = [1.0]>(x)", x) == error("the bias has 1"));
  CHECK(infer(7, "y = ImageScaler(x)", "float[2,2] x") == error("[N,C,H,W]"));
  CHECK(infer(7, "y = Crop<border = [1, 2, 3, 4]>(x)", "float[N,C,H,W] x") == "float32[N,C,H - 6,W - 4]");
  CHECK(infer(7, "y = Crop<border = [1, 2, 9, 9], scale = [5, 6]>(x)", "float[N,C,H,W] x") ==
        "float32[N,C,5,6]");
  CHECK(evaluate(7, "y = Crop<border = [1, 0, 0, 0]>(x)", x) == "float32[1,2,1,0] {}");
  CHECK(evaluate(7, "y = Crop<border = [1, 0, 1, 0]>(x)", x) == error("does not fit in axis 3"));
  CHECK(evaluate(7, "y = Crop<border = [0, 1, 0, 0], scale = [1, 1]>(x)", x) ==
        error("does not fit in axis 2"));
  CHECK(evaluate(7, "y = Crop<border = [-1, 0, 0, 0]>(x)", x) == error("none negative"));
  CHECK(evaluate(7, "y = Crop<border = [0, 0, 0, 0], scale = [1]>(x)", x) == error("a height and a width"));
}

TEST_CASE("DynamicSlice carries sizes as Slice does") {
  CHECK(infer(9, "s = Shape(x) y = DynamicSlice(s, a, b)",
              "float[N,M,3] x, int64[1] a = {1}, int64[1] b = {9}") == "int64[2] {M,3}");
}

TEST_CASE("the fills take their shape from an attribute, or from the shape or the elements of an input") {
  CHECK(evaluate(6, "y = ConstantFill<shape = [2], value = 1.5>()") == "float32[2] {1.5,1.5}");
  CHECK(evaluate(6, "y = ConstantFill<dtype = 7, value = 3.0>()") == "int64[] {3}");
  CHECK(evaluate(6, "y = ConstantFill<extra_shape = [2]>(x)", "int64[1] x = {3}") == "float32[1,2] {0,0}");
  CHECK(evaluate(6, "y = ConstantFill<input_as_shape = 1>(x)", "int64[1] x = {3}") == "float32[3] {0,0,0}");
  CHECK(infer(6, "s = Shape(x) y = ConstantFill<input_as_shape = 1, dtype = 9>(s)", "float[N,2] x") ==
        "bool[N,2]");
  CHECK(infer(6, "y = ConstantFill<input_as_shape = 1>(s)", "int64[K] s") == "float32[...]");
  CHECK(evaluate(6, "y = ConstantFill<input_as_shape = 1>(x)", "int64[1] x = {-3}") == error("negative"));
  CHECK(infer(6, "y = ConstantFill<shape = [2]>(x)", "float[1] x") == error("both an input and a shape"));
  CHECK(infer(6, "y = ConstantFill<dtype = 8>()") == error("cannot be of type string"));
  CHECK(evaluate(6, "y = GivenTensorFill<shape = [2, 1], values = [1.0, 2.0]>()") == "float32[2,1] {1,2}");
  CHECK(evaluate(6, "y = GivenTensorFill<values = [1.0, 2.0]>(x)", "double[2] x = {0, 0}") ==
        "float64[2] {1,2}");
  CHECK(evaluate(6, "y = GivenTensorFill<shape = [3], values = [1.0, 2.0]>()") == error("do not fill"));
}

TEST_CASE("the fused products infer sizes, and check their activation") {
  const char* conv = "float[N,3,H,8] x, float[4,3,3,3] w";
  CHECK(infer(13, "y = com.microsoft.FusedConv<activation = \"Relu\">(x, w)", conv) ==
        "float32[N,4,H - 2,6]");
  CHECK(infer(13, "y = com.microsoft.FusedConv<activation = \"Neg\">(x, w)", conv) ==
        error("activation \"Neg\""));
  CHECK(infer(13, "y = com.microsoft.FusedConv<activation = \"Clip\", activation_params = [0.0]>(x, w)",
              conv) == error("needs 2 activation_params"));
  CHECK(infer(13, "y = com.microsoft.FusedGemm<transB = 1>(a, b)", "float[N,3] a, float[4,3] b") ==
        "float32[N,4]");
  const char* batched = "y = com.microsoft.FusedMatMul<transBatchA = 1, transB = 1>(a, b)";
  CHECK(infer(13, batched, "float[M,B,C,K] a, float[B,C,N,K] b") == "float32[B,C,M,N]");
  CHECK(infer(13, batched, "float[2,3] a, float[2,3] b") == error("no batch to transpose"));
  CHECK(evaluate_in_float64(13, "y = com.microsoft.FusedMatMul<alpha = 0.5>(a, a)", "float[2] a = {3, 4}") ==
        "float64[] {12.5}");
}

TEST_CASE("the normalizations give their statistics in float32, and their result in the scale's type") {
  CHECK(evaluate(11, "y, m, r = LayerNormalization<epsilon = 0.0>(x, s)",
                 "float[2] x = {1, 5}, double[2] s = {1, 3}") ==
        "float64[2] {-1,3}; float32[1] {3}; float32[1] {0.5}");
  CHECK(evaluate(13, "y, m, r, t = com.microsoft.SkipLayerNormalization(x, x, s)",
                 "double[1,2] x = {1, 3}, double[2] s = {1, 3}") ==
        "float64[1,2] {-1,3}; float32[1,1] {4}; float32[1,1] {0.5}; float64[1,2] {2,6}");
  CHECK(infer(13, "y, r = SimplifiedLayerNormalization(x, s)", "float16[] x, float16[4] s") ==
        "float16[...]; float32[...]");
  CHECK(infer(13, "y = com.microsoft.SkipLayerNormalization(x, k, s)",
              "float[N,4] x, float[3] k, float[4] s") == error("does not broadcast"));
  CHECK(infer(13, "y = com.microsoft.SkipSimplifiedLayerNormalization(x, x, s)",
              "float[N,4] x, float[3] s") == error("must have the shape [4]"));
}

TEST_CASE("CDist") {
  const char* points = "float[1,2] a = {1, 1}, float[2,2] b = {4, 5, 1, 1}";
  CHECK(evaluate(13, "y = com.microsoft.CDist(a, b)", points) == "float32[1,2] {25,0}");
  CHECK(evaluate(13, R"(y = com.microsoft.CDist<metric = "euclidean">(a, b))", points) ==
        "float32[1,2] {5,0}");
  CHECK(evaluate(13, R"(y = com.microsoft.CDist<metric = "dice">(a, b))", points) == error("the metric"));
  CHECK(evaluate(13, "y = com.microsoft.CDist(a, a)", "float[1,0] a = {}") == "float32[1,1] {0}");
  CHECK(infer(13, "y = com.microsoft.CDist(a, b)", "float[N,3] a, float[M,3] b") == "float32[N,M]");
  CHECK(infer(13, "y = com.microsoft.CDist(a, b)", "float[N,3] a, float[M,2] b") == error("one length"));
}

TEST_CASE("EmbedLayerNormalization checks its ids") {
  const char* node = "y, count = com.microsoft.EmbedLayerNormalization(i, , t, t, , g, g)";
  const std::string tables = ", float[2,2] t = {0, 1, 3, 0}, float[2] g = {1, 2}";
  CHECK(evaluate(13, node, "int32[1,2] i = {0, 1}" + tables) == "float32[1,2,2] {0,4,2,0}; int32[1] {0}");
  CHECK(evaluate(13, node, "int32[1,0] i = {}" + tables) == "float32[1,0,2] {}; int32[1] {0}");
  CHECK(evaluate(13, node, "int32[1,1] i = {2}" + tables) == error("index 2 is out of range"));
  CHECK(evaluate(13, node, "int32[1,1] i = {-1}" + tables) == error("index -1 is out of range"));
  CHECK(evaluate(13, node, "int32[1,3] i = {0, 0, 0}" + tables) == error("index 2 is out of range"));
  CHECK(infer(13, node, "int32[B,S] i" + tables) == "float32[B,S,2]; int32[B]");
  CHECK(infer(13, node, "int32[] i" + tables) == "float32[...]; int32[...]");
  CHECK(infer(13, node, "int32[S] i" + tables) == error("matrix of integers"));
}

}  // namespace
}  // namespace onnxhone::testing
