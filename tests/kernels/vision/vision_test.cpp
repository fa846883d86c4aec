#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

// Samples the line {10, 20, 40}, whose elements lie at -1, 0 and 1.
std::string sample_line(const std::string& attributes, const std::string& place) {
  return evaluate(20, "y = GridSample<align_corners = 1, " + attributes + ">(x, g)",
                  "float[1,1,3] x = {10,20,40}, float[1,1,1] g = {" + place + "}");
}

TEST_CASE("GridSample pads at any distance") {
  CHECK(sample_line(R"(padding_mode = "zeros")", "1.25") == "float32[1,1,1] {30}");
  CHECK(sample_line(R"(padding_mode = "zeros")", "1e30") == "float32[1,1,1] {0}");
  CHECK(sample_line(R"(padding_mode = "border")", "-inf") == "float32[1,1,1] {10}");
  CHECK(sample_line(R"(padding_mode = "reflection")", "-3.5") == "float32[1,1,1] {30}");
  CHECK(sample_line(R"(padding_mode = "reflection")", "4000.5") == "float32[1,1,1] {30}");
  CHECK(sample_line(R"(padding_mode = "border")", "nan") == "float32[1,1,1] {nan}");
  // The weights are -3/32, 19/32, 19/32, -3/32, of the elements 20, 40, 40, 40.
  CHECK(sample_line(R"(padding_mode = "border", mode = "cubic")", "1.5") == "float32[1,1,1] {41.875}");
  CHECK(evaluate(20, "y = GridSample(x, g)", "float[1,1,0] x = {}, float[1,1,1] g = {0}") ==
        "float32[1,1,1] {0}");
  CHECK(evaluate(20, R"(y = GridSample<padding_mode = "border">(x, g))",
                 "float[1,1,0] x = {}, float[1,1,1] g = {0}") == error("no elements to pad with"));
}

TEST_CASE("GridSample takes any rank and type") {
  constexpr auto nearest = R"(y = GridSample<mode = "nearest">(x, g))";
  CHECK(evaluate_in_float64(20, "y = GridSample<align_corners = 1>(x, g)",
                            "float[1,1,2,1,1,2] x = {0,4,40,44}, float[1,1,1,1,1,4] g = {-0.5,0,0,0}") ==
        "float64[1,1,1,1,1,1] {21}");
  CHECK(evaluate(20, "y = GridSample(x, g)", "int8[1,1,2] x = {2,5}, float[1,1,1] g = {0}") ==
        "int8[1,1,1] {3}");
  CHECK(evaluate(20, "y = GridSample(x, g)", "float[1,1,2] x = {2,5}, double[1,1,1] g = {0}") ==
        "float32[1,1,1] {3.5}");
  CHECK(evaluate(20, nearest, "int64[1,1,2] x = {9007199254740993,1}, float[1,3,1] g = {0,0.5,2}") ==
        "int64[1,1,3] {9007199254740993,1,0}");
  CHECK(evaluate(20, nearest, R"(string[1,1,2] x = {"a","b"}, float[1,2,1] g = {0.5,2})") ==
        evaluate(20, "y = Identity(x)", R"(string[1,1,2] x = {"b",""})"));
}

TEST_CASE("GridSample's shape rule") {
  CHECK(infer(16, "y = GridSample(x, g)", "float[N,C,H,W] x, float[N,A,B,2] g") == "float32[N,C,A,B]");
  CHECK(infer(16, "y = GridSample(x, g)", "float[N,C,H,W] x, float[N,A,B,3] g") ==
        error("one coordinate per"));
  CHECK(infer(16, "y = GridSample(x, g)", "float[1,C,H,W] x, float[2,A,B,2] g") == error("their batch"));
  CHECK(infer(20, R"(y = GridSample<mode = "area">(x, g))", "float[N,C,H] x, float[N,A,1] g") ==
        error("must be one of"));
}

TEST_CASE("AffineGrid") {
  CHECK(evaluate(20, "y = AffineGrid(t, s)", "double[1,2,3] t = {2,7,1, 4,7,0}, int64[4] s = {1,9,1,2}") ==
        "float64[1,1,2,2] {0,-2,2,2}");
  CHECK(infer(20, "s = Shape(x) y = AffineGrid(t, s)", "float[N,2,3] t, float[N,C,H,W] x") ==
        "float32[N,H,W,2]");
  CHECK(infer(20, "y = AffineGrid(t, s)", "float[N,3,4] t, int64[K] s") == "float32[N,?,?,?,3]");
  CHECK(infer(20, "y = AffineGrid(t, s)", "float[N,3,4] t, int64[4] s") == error("does not fit"));
  CHECK(infer(20, "y = AffineGrid(t, s)", "float[1,2,3] t, int64[4] s = {2,1,1,1}") == error("their batch"));
  CHECK(infer(20, "y = AffineGrid(t, s)", "float[1,2,3] t, int64[4] s = {1,1,-1,1}") == error("negative"));
}

std::string align(int opset, const std::string& box, const std::string& image = "0") {
  return evaluate(
      opset, "y = RoiAlign(x, r, i)",
      "float[1,1,2,2] x = {0,4,8,12}, float[1,4] r = {" + box + "}, int64[1] i = {" + image + "}");
}

TEST_CASE("RoiAlign") {
  CHECK(align(10, "0,0,1,1") == "float32[1,1,1,1] {6}");
  CHECK(align(16, "1,0,2,1") == "float32[1,1,1,1] {4}");
  CHECK(align(16, "1,1,0,0") == "float32[1,1,1,1] {0}");
  CHECK(align(16, "0,0,1,1", "1") == error("batch index 1 is out of range"));
  CHECK(align(16, "0,0,nan,1") == error("not finite"));
  CHECK(align(16, "0,0,1e30,1") == error("too many samples"));
  CHECK(infer(16, "y = RoiAlign<output_width = 7>(x, r, i)", "float[N,C,H,W] x, float[R,4] r, int64[R] i") ==
        "float32[R,C,1,7]");
  CHECK(infer(16, "y = RoiAlign(x, r, i)", "float[N,C,H,W] x, float[2,4] r, int64[3] i") ==
        error("2 regions, but 3"));
}

TEST_CASE("MaxRoiPool") {
  const auto pool = [](const std::string& box) {
    return evaluate_in_float64(1, "y = MaxRoiPool<pooled_shape = [1,2]>(x, r)",
                               "float[1,1,1,3] x = {-1,-3,-2}, float[1,5] r = {" + box + "}");
  };
  CHECK(pool("0,0,0,2,0") == "float64[1,1,1,2] {-1,-2}");
  CHECK(pool("0,1,0,4,0") == "float64[1,1,1,2] {-2,0}");
  CHECK(pool("nan,0,0,2,0") == error("batch index"));
  CHECK(pool("0,0,0,inf,0") == error("is out of range"));
  CHECK(infer(22, "y = MaxRoiPool<pooled_shape = [2]>(x, r)", "float[N,C,H,W] x, float[R,5] r") ==
        error("positive height and width"));
}

TEST_CASE("DeformConv") {
  // 1 * 15 + 2 * 40 * 0.5, then 1 * 10 + 2 * 20, whose second tap lies half outside.
  CHECK(evaluate_in_float64(19, "y = DeformConv(x, w, o, b, m)",
                            "float[1,1,3] x = {10,20,40}, float[1,1,2] w = {1,2}, float[1] b = {100},"
                            "float[1,2,2] o = {0.5,-1, 1,0.5}, float[1,2,2] m = {1,1, 0.5,1}") ==
        "float64[1,1,2] {155,150}");
  CHECK(evaluate(19, "y = DeformConv(x, w, o, b)",
                 "float[1,0,1] x = {}, float[1,0,1] w = {}, float[1,1,1] o = {0}, float[1] b = {7}") ==
        "float32[1,1,1] {7}");
  CHECK(infer(19, "y = DeformConv<pads = [1,1,1,1]>(x, w, o)",
              "float[N,4,H,W] x, float[6,4,3,3] w, float[N,18,H,W] o") == "float32[N,6,H,W]");
  CHECK(infer(19, "y = DeformConv(x, w, o)", "float[N,4,5] x, float[6,4,3] w, float[N,3,5] o") ==
        error("the offsets must have the shape"));
  CHECK(infer(19, "y = DeformConv<offset_group = 3>(x, w, o)",
              "float[N,4,5] x, float[6,4,3] w, float[N,9,3] o") == error("3 offset groups"));
}

}  // namespace
}  // namespace onnxhone::testing
