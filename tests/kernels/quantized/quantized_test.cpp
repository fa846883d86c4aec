#include <doctest/doctest.h>

#include "interpreter/interpreter.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

TEST_CASE("QuantizeLinear rounds ties to even and saturates") {
  const std::string x = "float[6] x = {1, 3, 5, -3, 1000, -1000}, float s = {2}";
  CHECK(evaluate(10, "y = QuantizeLinear(x, s)", x) == "uint8[6] {0,2,2,0,255,0}");
  CHECK(evaluate(13, "y = QuantizeLinear(x, s, z)", x + ", int8 z = {1}") == "int8[6] {1,3,3,-1,127,-128}");
  CHECK(evaluate(21, "y = QuantizeLinear<output_dtype = 5>(x, s)", x) == "int16[6] {0,2,2,-2,500,-500}");
  CHECK(evaluate(21, "y = QuantizeLinear<output_dtype = 22>(x, s)", x) == "int4[6] {0,2,2,-2,7,-8}");
  CHECK(evaluate(25, "y = QuantizeLinear<output_dtype = 25>(x, s)", x) == "uint2[6] {0,2,2,0,3,0}");
  CHECK(evaluate_in_float64(21, "y = QuantizeLinear<output_dtype = 17>(x, s)", x) ==
        "float8e4m3fn[6] {0.5,1.5,2.5,-1.5,448,-448}");
  CHECK(evaluate(13, "y = QuantizeLinear(x, s)", "float[0,2] x = {}, float[2] s = {1, 1}") ==
        "uint8[0,2] {}");
}

TEST_CASE("Scales apply per tensor, per axis or per block") {
  const auto dequantized = [](std::string_view attributes, std::string_view scale) {
    return evaluate(21, text_of("y = DequantizeLinear<", attributes, ">(x, s)"),
                    text_of("int8[2,3] x = {1, 2, 3, 4, 5, -6}, ", scale));
  };
  CHECK(dequantized("axis = 5", "float[1] s = {2}") == "float32[2,3] {2,4,6,8,10,-12}");
  CHECK(dequantized("axis = 0", "float[2] s = {1, 10}") == "float32[2,3] {1,2,3,40,50,-60}");
  CHECK(dequantized("axis = -1", "float[3] s = {1, 10, 0.5}") == "float32[2,3] {1,20,1.5,4,50,-3}");
  CHECK(dequantized("block_size = 2", "float[2,2] s = {1, 10, 2, 3}") == "float32[2,3] {1,2,30,8,10,-18}");
  CHECK(dequantized("axis = 0, block_size = 2", "float[1,3] s = {1, 2, 3}") ==
        "float32[2,3] {1,4,9,4,10,-18}");
  CHECK(dequantized("axis = 1", "float[2] s = {1, 1}") == error("have the shape [3], not [2]"));
  CHECK(dequantized("block_size = 3", "float[2,2] s = {1, 1, 1, 1}") == error("have the shape [2,1]"));
  CHECK(dequantized("axis = 2", "float[2] s = {1, 1}") == error("axis"));
}

TEST_CASE("The types of quantization follow the scale and the zero point") {
  CHECK(evaluate(10, "y = DequantizeLinear(x, s, z)", "uint8 x = {3}, float s = {2}, uint8 z = {128}") ==
        "float32[] {-250}");
  CHECK(infer(19, "y = DequantizeLinear(x, s)", "int8[N,3] x, float16[3] s") == "float16[N,3]");
  CHECK(infer(23, "y = DequantizeLinear<output_dtype = 16>(x, s)", "int8[] x, float s") == "bfloat16[...]");
  CHECK(infer(21, "y = QuantizeLinear<output_dtype = 2>(x, s, z)", "float[N] x, float s, int8 z") ==
        error("the zero point is int8"));
  CHECK(infer(13, "y = QuantizeLinear(x, s, z)", "float[N,2] x, float[2] s, int8[3] z") ==
        error("the shape of the scale"));
}

TEST_CASE("DynamicQuantizeLinear spans the data and zero") {
  const std::string node = "y, s, z = DynamicQuantizeLinear(x)";
  CHECK(evaluate(11, node, "float[3] x = {-110, 0, 400}") ==
        "uint8[3] {0,55,255}; float32[] {2}; uint8[] {55}");
  CHECK(evaluate(11, node, "float[2] x = {51, 255}") == "uint8[2] {51,255}; float32[] {1}; uint8[] {0}");
  CHECK(evaluate(11, node, "float[0] x = {}") == "uint8[0] {}; float32[] {1}; uint8[] {0}");
  CHECK(infer(11, node, "float[N] x") == "uint8[N]; float32[]; uint8[]");
}

std::string repeated(int count, int value) { return join(Ints(count, value), ","); }

TEST_CASE("MatMulInteger takes zero points per row and per column, vectors and empty operands") {
  const std::string node = "y = MatMulInteger(a, b, u, v)";
  const std::string square = "uint8[2,2] a = {1, 2, 3, 4}, int8[2,2] b = {-1, 0, 1, 2}, ";
  CHECK(evaluate(10, node, square + "uint8[2] u = {1, 4}, int8[2] v = {-1, 2}") == "int32[2,2] {2,0,0,2}");
  CHECK(evaluate(10, node, "uint8[2] a = {1, 2}, int8[2] b = {3, 4}, uint8[1] u = {3}, int8 v = {1}") ==
        "int32[] {-7}");
  CHECK(evaluate(10, "y = MatMulInteger(a, b)", "uint8[1,0] a = {}, int8[0,2] b = {}") == "int32[1,2] {0,0}");
  CHECK(infer(10, node, "uint8[B,M,K] a, int8[K,5] b, uint8[B,M,1] u, int8[5] v") == "int32[B,M,5]");
  CHECK(evaluate(10, node, square + "uint8[1,2] u = {1, 4}, int8 v = {0}") ==
        error("input 2 must be per row"));
  CHECK(evaluate(10, node, square + "uint8 u = {1}, int8[3] v = {0, 0, 0}") == error("must be per column"));
  CHECK(infer(10, "y = MatMulInteger(a, b)", "int16[2,2] a, int8[2,2] b") == error("8 bits"));
}

TEST_CASE("Integer sums are exact on both sides of the range of float32, and wrap beyond int32") {
  const auto dot = [](int depth) {
    return evaluate(10, "y = MatMulInteger(a, a)",
                    text_of("uint8[", depth, "] a = {", repeated(depth, 255), "}"));
  };
  for (const int depth : {127, 257, 259, 1001})
    CHECK(dot(depth) == text_of("int32[] {", depth * 255 * 255, "}"));
  CHECK(dot(40'001) == text_of("int32[] {", int64_t{40'001} * 255 * 255 - (int64_t{1} << 32), "}"));
  // The sum over one pixel's channels would fit.
  CHECK(evaluate(10, "y = ConvInteger(x, x)", text_of("uint8[1,29,3,3] x = {", repeated(261, 255), "}")) ==
        "int32[1,1,1,1] {16971525}");
  // 2^24 + 1 is no float32, and only a float64 run shows its last bit.
  CHECK(evaluate_in_float64(
            13, "t = com.microsoft.QGemm(a, s, z, a, s, z, c) y = Sub(t, k)",
            "uint8[1,1] a = {0}, float s = {1}, uint8 z = {0}, int32 c = {16777217}, float k = {16777216}") ==
        "float64[1,1] {1}");
}

TEST_CASE("A weight that is kept between runs follows its zero point") {
  const Model model = snippet(10, "y = MatMulInteger(a, a, , z)", "uint8[2] a = {3, 5}, uint8 z");
  Interpreter interpreter(model, {.repeated = true});
  for (const uint8_t zero : {1, 2, 1}) {
    const std::vector<NamedDatum> feeds{{"z", Tensor::scalar(zero)}};
    CHECK(describe(interpreter.run(feeds)[0]) == text_of("int32[] {", 34 - 8 * zero, "}"));
  }
}

TEST_CASE("QLinearMatMul rounds ties to even before it adds the zero point, and takes float8") {
  const std::string node = "y = QLinearMatMul(a, s, z, b, t, z, r, o)";
  const std::string data =
      "int8[2,1] a = {1, 100}, int8[1,2] b = {1, 3}, int8 z = {0}, float r = {2}, int8 o = {1}, ";
  CHECK(evaluate(10, node, data + "float s = {1}, float t = {1}") == "int8[2,2] {1,3,51,127}");
  CHECK(evaluate_in_float64(10, node, data + "float[2] s = {4, 0.1}, float[2] t = {1, -2}") ==
        "int8[2,2] {3,-11,6,-29}");
  CHECK(evaluate(21, "a = Cast<to = 17>(x) z = Cast<to = 17>(zero) y = QLinearMatMul(a, s, z, a, s, z, s, z)",
                 "float[2] x = {1.5, 4}, float zero = {0}, float s = {0.5}") == "float8e4m3fn[] {9}");
  CHECK(evaluate(10, node, data + "float[3] s = {1, 1, 1}, float t = {1}") ==
        error("input 1 must be per row"));
}

TEST_CASE("Quantized convolutions pad with the zero point and have parameters per filter") {
  const std::string data = "uint8[1,1,2] x = {12, 13}, uint8 u = {10}, int8[2,1,2] w = {1, 2, 3, 4}, ";
  const std::string node = "y = ConvInteger<pads = [1, 0]>(x, w, u, v)";
  CHECK(evaluate(10, node, data + "int8[2] v = {0, 5}") == "int32[1,2,2] {4,8,-2,-7}");
  CHECK(evaluate(10, node, data + "int8[3] v = {0, 5, 1}") == error("have the shape [2], not [3]"));
  CHECK(evaluate(10, "y = QLinearConv<pads = [1, 0]>(x, s, u, w, t, v, s, u, b)",
                 data + "int8[2] v = {0, 5}, float s = {3}, float[2] t = {0.25, 2}, int32[2] b = {4, 1}") ==
        "uint8[1,2,2] {12,13,8,0}");
  CHECK(infer(10, "y = ConvInteger<strides = [2]>(x, w)", "uint8[N,3,9] x, int8[4,3,3] w") == "int32[N,4,4]");
  CHECK(infer(10, "y = ConvInteger(x, w, u)", "uint8[N,3,9] x, int8[4,3,3] w, uint8[3] u") ==
        error("must be a scalar"));
}

TEST_CASE("MatMulNBits unpacks the low bits first, and checks its layout") {
  const auto run = [](std::string_view operands, std::string_view more, std::string_view bits = "4") {
    return evaluate(
        13,
        text_of("y = com.microsoft.MatMulNBits<K = 2, N = 1, block_size = 16, bits = ", bits, ">(", operands,
                ")"),
        text_of("float[2] a = {1, 10}, uint8[1,1,8] b = {33, 0, 0, 0, 0, 0, 0, 0}, float[1] s = {2}", more));
  };
  CHECK(run("a, b, s", "") == "float32[1] {-134}");
  CHECK(run("a, b, s, z", ", uint8[1] z = {241}") == "float32[1] {20}");
  CHECK(run("a, b, s, z, , s", ", float[1] z = {0.5}") == "float32[1] {33}");
  CHECK(run("a, e, s, , , s", ", uint8[0,1,8] e = {}") == "float32[1] {2}");
  CHECK(run("a, b, s, , g", ", int32[2] g = {0, 1}") == error("g_idx holds 1"));
  CHECK(run("a, b, a", "") == error("input 2 must have 1 elements"));
  CHECK(run("a, b, s", "", "8") == error("input 1 must have 16 elements"));
  CHECK(run("a, b, s", "", "3") == error("must be 2, 4 or 8"));
  CHECK(run("s, b, s", "") == error("K is 2"));
  CHECK(run("a, b", "") == error("input 2 is missing"));
}

TEST_CASE("onnxruntime's QLinear operators carry symbolic sizes and check their inputs") {
  const std::string data = "int8[N,4,6,C] x, int8[1,C] b, float s, int8 z, float[4] v";
  const auto inferred = [&](std::string_view node) {
    return infer(13, text_of("y = com.microsoft.", node), data);
  };
  CHECK(inferred("QLinearAdd(x, s, , b, s, , s)") == "int8[N,4,6,C]");
  CHECK(inferred("QLinearGlobalAveragePool<channels_last = 1>(x, s, z, s, z)") == "int8[N,1,1,C]");
  CHECK(inferred("QLinearConcat<axis = 0>(s, z, x, s, z, x, s, z)") == "int8[2*N,4,6,C]");
  CHECK(inferred("QLinearConcat<axis = 0>(s, z, x, s)") == error("three inputs for each part"));
  CHECK(inferred("QLinearSigmoid(x, v, z, s, z)") == error("input 1 must be a scalar"));
  CHECK(inferred("QLinearSigmoid(v, s, z, s, z)") == error("8 bits"));
  CHECK(inferred("QLinearMul(x, s, z)") == error("input 3 is missing"));
  CHECK(inferred("QLinearMul(x, s, z, x, s, z)") == error("is missing"));
  CHECK(inferred("QGemm<transB = 1>(b, s, z, b, s, z, , s)") == error("must be given together"));
}

}  // namespace
}  // namespace onnxhone::testing
