#include <cmath>

#include <doctest/doctest.h>

#include "interpreter/interpreter.h"
#include "ir/convert.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

// With Relu and positive numbers, the state is h = x + 2h.
std::string rnn(std::string_view attributes, std::string_view more_inputs, std::string_view data) {
  return evaluate(14,
                  text_of(R"(y, h = RNN<hidden_size = 1, activations = ["Relu"])", attributes, ">(x, w, r",
                          more_inputs, ")"),
                  text_of("float[1,1,1] w = {1}, float[1,1,1] r = {2}, ", data));
}

TEST_CASE("RNN follows its direction, layout, lengths and clip") {
  const std::string x = "float[2,2,1] x = {1, 2, 3, 4}";
  CHECK(rnn("", "", x) == "float32[2,1,2,1] {1,2,5,8}; float32[1,2,1] {5,8}");
  CHECK(rnn(", layout = 1", "", x) == "float32[2,2,1,1] {1,4,3,10}; float32[2,1,1] {4,10}");
  CHECK(rnn(", clip = 6.0", "", x) == "float32[2,1,2,1] {1,2,5,6}; float32[1,2,1] {5,6}");
  CHECK(rnn(R"(, direction = "reverse")", R"(, "", n)", x + ", int32[2] n = {2, 1}") ==
        "float32[2,1,2,1] {7,2,3,0}; float32[1,2,1] {7,2}");
  CHECK(rnn("", "", "float[0,2,1] x = {}") == "float32[0,1,2,1] {}; float32[1,2,1] {0,0}");
  CHECK(rnn("", R"(, "", n)", x + ", int32[2] n = {3, 1}") == error("must lie in 0 to 2"));
  CHECK(rnn("", "", "float[1,1,2] x = {1, 2}") == error("W must have the shape [1,1,2]"));
  CHECK(rnn(R"(, direction = "up")", "", x) == error("direction must be one of"));
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

void check_last_result(int opset, std::string_view node, std::string_view inputs, double expected) {
  const Model model = snippet(opset, node, inputs);
  for (const bool float64 : {false, true}) {
    const double result = to_double(Interpreter(model, {.float64 = float64}).run({}).back().tensor());
    CHECK(std::abs(result - expected) < (float64 ? 1e-14 : 1e-6));
  }
}

TEST_CASE("GRU applies its reset gate before or after the product") {
  const std::string inputs =
      "float[1,1,1] x = {1}, float[1,3,1] w = {0.5, -1, 0.25}, float[1,3,1] r = {1, 0.5, 2},"
      "float[1,6] b = {0, 0, 0.125, 0, 0, -1}, float[1,1,1] h = {0.5}";
  const double z = sigmoid(0.5 + 0.5);
  const double r = sigmoid(-1 + 0.25);
  check_last_result(1, R"(y, last = GRU<hidden_size = 1>(x, w, r, b, "", h))", inputs,
                    (1 - z) * std::tanh(0.375 + r * 0.5 * 2 - 1) + z * 0.5);
  check_last_result(22, R"(y, last = GRU<linear_before_reset = 1>(x, w, r, b, "", h))", inputs,
                    (1 - z) * std::tanh(0.375 + r * (0.5 * 2 - 1)) + z * 0.5);
}

TEST_CASE("LSTM's output gate peeps at the new cell, and the others at the old") {
  const std::string inputs =
      "float[1,1,1] x = {1}, float[1,4,1] w = {0.5, -1, 0.25, 2}, float[1,4,1] r = {1, 2, 3, -1},"
      "float[1,1,1] h = {0.5}, float[1,1,1] c = {2}, float[1,3] p = {0.25, 0.5, -1}";
  const double i = sigmoid(1 + 0.25 * 2);
  const double cell = sigmoid(1.75 - 2) * 2 + i * std::tanh(1.5);
  check_last_result(7, R"(y, last = LSTM<hidden_size = 1>(x, w, r, "", "", h, c, p))", inputs,
                    sigmoid(0.5 * cell) * std::tanh(cell));
  check_last_result(14, R"("", "", last = LSTM<input_forget = 1>(x, w, r, "", "", h, c, p))", inputs,
                    (1 - i) * 2 + i * std::tanh(1.5));
  CHECK(infer(14, R"(y, h, c = LSTM<direction = "bidirectional">(x, w, r))",
              "float[T,B,5] x, float[2,12,5] w, float[2,12,3] r") ==
        "float32[T,2,B,3]; float32[2,B,3]; float32[2,B,3]");
}

TEST_CASE("Upsample and the first Resize place their samples asymmetrically") {
  const std::string x = "float[1,1,1,2] x = {0, 4}";
  CHECK(evaluate(1, R"(y = Upsample<height_scale = 1.0, width_scale = 2.0, mode = "bilinear">(x))", x) ==
        "float32[1,1,1,4] {0,2,4,4}");
  CHECK(evaluate(7, "y = Upsample<scales = [1.0, 1.0, 2.0, 1.5]>(x)", x) == "float32[1,1,2,3] {0,0,4,0,0,4}");
  CHECK(evaluate(9, "y = Upsample(x, s)", x + ", float[4] s = {1, 1, 1, 0.5}") == error("1 or more"));
  CHECK(evaluate(10, "y = Resize(x, s)", "int32[4] x = {1, 2, 3, 4}, float[1] s = {0.6}") ==
        "int32[2] {1,3}");
}

std::string resized(std::string_view attributes, int size, std::string_view roi = "0, 1") {
  return evaluate(
      19, text_of("y = Resize<", attributes, R"(>(x, roi, "", n))"),
      text_of("float[4] x = {0, 8, 16, 32}, float[2] roi = {", roi, "}, int64[1] n = {", size, "}"));
}

TEST_CASE("Resize has every mode") {
  const std::string linear = R"(mode = "linear", coordinate_transformation_mode = )";
  CHECK(resized(R"(nearest_mode = "round_prefer_floor")", 2) == "float32[2] {0,16}");
  CHECK(resized(R"(nearest_mode = "round_prefer_ceil")", 2) == "float32[2] {8,32}");
  CHECK(resized(linear + R"("half_pixel")", 8) == "float32[8] {0,2,6,10,14,20,28,32}");
  CHECK(resized(linear + R"("half_pixel")", 1) == "float32[1] {12}");
  CHECK(resized(linear + R"("pytorch_half_pixel")", 1) == "float32[1] {0}");
  CHECK(resized(linear + R"("align_corners")", 3) == "float32[3] {0,12,32}");
  CHECK(resized(linear + R"("tf_crop_and_resize", extrapolation_value = 9.0)", 3, "0.5, 1.5") ==
        "float32[3] {12,32,9}");
  CHECK(resized(R"(mode = "linear", antialias = 1)", 2) == "float32[2] {5,23}");
  CHECK(resized(R"(mode = "cubic", cubic_coeff_a = -0.5)", 2) == "float32[2] {3.5,24.5}");
  CHECK(resized(R"(mode = "linear")", 0) == "float32[0] {}");
  CHECK(resized(R"(mode = "area")", 2) == error("mode must be one of"));
  CHECK(resized(R"(mode = "linear")", -1) == error("must not be negative"));
}

TEST_CASE("Resize sees a tie through the rounding of its scale") {
  CHECK(evaluate(11, R"(y = Resize<nearest_mode = "round_prefer_ceil",
                                   coordinate_transformation_mode = "asymmetric">(x, e, e, n))",
                 "int8[7] x = {0, 1, 2, 3, 4, 5, 6}, float[0] e = {}, int64[1] n = {8}") ==
        "int8[8] {0,1,2,3,4,4,5,6}");
}

TEST_CASE("Resize takes any element type") {
  const std::string node = R"(y = Resize<mode = "linear">(x, "", s))";
  CHECK(evaluate(13, node, "uint8[2] x = {0, 255}, float[1] s = {2}") == "uint8[4] {0,64,191,255}");
  CHECK(evaluate(13, R"(y = Resize(x, "", s))", R"(string[2] x = {"a", "b"}, float[1] s = {2})") ==
        "string[4] {a,a,b,b}");
  CHECK(evaluate(13, R"(y = Resize(x, "", "", n))", "float[0] x = {}, int64[1] n = {2}") == error("empty"));
}

TEST_CASE("Resize carries symbolic sizes where they are exact") {
  CHECK(infer(13, R"(y = Resize(x, "", s))", "float[N,H,W,K] x, float[4] s = {1, 2, 0.5, 0.7}") ==
        "float32[N,2*H,floor(W/2),?]");
  CHECK(infer(18, R"(n = Shape(z) y = Resize<axes = [-1]>(x, "", "", n))", "float[N,W] x, float[M] z") ==
        "float32[N,M]");
  CHECK(infer(18, R"(y = Resize<keep_aspect_ratio_policy = "not_larger">(x, "", "", n))",
              "float[4,8] x, int64[2] n = {3, 4}") == "float32[2,4]");
  CHECK(infer(11, "y = Resize(x, e, e, n)", "float[N,W] x, float[0] e, int64[2] n") == "float32[?,?]");
  CHECK(infer(13, R"(y = Resize(x, "", s, n))", "float[N] x, float[1] s, int64[1] n") == error("not both"));
}

TEST_CASE("NonMaxSuppression remembers every box that it has kept") {
  // 40 boxes side by side, each given twice. Equal scores go by position.
  Strings corners;
  for (int i = 0; i < 80; ++i) corners.push_back(text_of("0,", i % 40, ",1,", i % 40 + 1));
  const std::string inputs = text_of("float[1,80,4] b = {", join(corners, ","), "}, float[1,1,80] s = {",
                                     join(Strings(80, "1"), ","), "}, int64 n = {99}");
  CHECK(evaluate(11, "k = NonMaxSuppression(b, s, n) y = Shape(k)", inputs) == "int64[2] {40,3}");
}

TEST_CASE("NonMaxSuppression keeps the best boxes that do not overlap") {
  const std::string inputs =
      "float[1,3,4] b = {0, 0, 2, 2, 2, 2, 0, 0.5, 5, 5, 6, 6}, float[1,2,3] s = {1, 2, 3, 1, 1, 0},"
      "int64 n = {5}, float half = {0.5}, int64[1] one = {1}, float big = {2}";
  CHECK(evaluate(10, "y = NonMaxSuppression(b, s, n, half, half)", inputs) ==
        "int64[3,3] {0,0,2,0,0,1,0,1,0}");
  CHECK(evaluate(11, "y = NonMaxSuppression(b, s, one)", inputs) == "int64[2,3] {0,0,2,0,1,0}");
  CHECK(evaluate(11, "y = NonMaxSuppression(b, s)", inputs) == "int64[0,3] {}");
  CHECK(evaluate(11, "y = NonMaxSuppression(b, s, n, big)", inputs) == error("must lie in 0 to 1"));
  CHECK(evaluate(11, "y = NonMaxSuppression(b, b, n)", inputs) == error("the scores must have the shape"));
  CHECK(infer(11, "y = NonMaxSuppression(b, s, n)", "float[1,N,4] b, float[1,C,N] s, int64 n") ==
        "int64[?,3]");
}

}  // namespace
}  // namespace onnxhone::testing
