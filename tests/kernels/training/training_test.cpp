#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

TEST_CASE("A loss weighs its labels, passes over ignored ones and refuses any other outside the classes") {
  const auto loss = [](std::string_view attributes, std::string_view labels) {
    return evaluate(
        12, text_of("y = NegativeLogLikelihoodLoss<", attributes, ">(x, t, w)"),
        text_of("double[2,2] x = {-1, -2, -3, -4}, double[2] w = {1, 3}, int32[2] t = {", labels, "}"));
  };
  CHECK(loss(R"(reduction = "none")", "1, 0") == "float64[2] {6,3}");
  CHECK(loss(R"(reduction = "mean")", "1, 0") == "float64[] {2.25}");
  CHECK(loss("ignore_index = -100", "-100, 1") == "float64[] {4}");
  CHECK(loss("ignore_index = -100", "-1, 1") == error("label -1 is out of range"));
  CHECK(loss("ignore_index = -100", "0, 2") == error("label 2 is out of range"));
  CHECK(loss(R"(reduction = "max")", "0, 0") == error("must be one of"));
}

TEST_CASE("SoftmaxCrossEntropyLoss takes empty batches and symbolic sizes") {
  const std::string sum = R"(y, p = SoftmaxCrossEntropyLoss<reduction = "sum">(x, t))";
  CHECK(evaluate_in_float64(13, sum, "float[1,2] x = {5, 5}, int64[1] t = {1}") ==
        "float64[] {0.693147}; float64[1,2] {-0.693147,-0.693147}");
  CHECK(evaluate(13, sum, "float[0,2] x = {}, int64[0] t = {}") == "float32[] {0}; float32[0,2] {}");
  CHECK(infer(13, R"(y, p = SoftmaxCrossEntropyLoss<reduction = "none">(x, t))",
              "float16[N,C,W] x, int64[N,7] t") == "float16[N,7]; float16[N,C,W]");
  CHECK(infer(13, sum, "float[2,3] x, int64[3] t") == error("do not fit"));
  CHECK(infer(13, "y = SoftmaxCrossEntropyLoss(x, t, w)", "float[2,3] x, int64[2] t, float[2] w") ==
        error("the shape [3]"));
}

TEST_CASE("Updates depend on the count of steps, broadcast, and keep the type of each tensor") {
  const auto update = [](std::string_view results, std::string_view call) {
    return evaluate(13, text_of(results, " = ai.onnx.preview.training.", call),
                    "float r = {1}, int64 t = {1}, double[2] x = {1, 2}, double g = {4}, double zero = {0}");
  };
  CHECK(update("y, h", "Adagrad<decay_factor = 1.0, epsilon = 0.0>(r, t, x, g, zero)") ==
        "float64[2] {0.5,1.5}; float64[2] {16,16}");
  CHECK(update("y, v, h",
               "Adam<alpha = 0.5, beta = 0.9375, epsilon = 0.0, norm_coefficient_post = 0.5>(r, t, x, g, "
               "zero, zero)") == "float64[2] {0,0.5}; float64[2] {2,2}; float64[2] {1,1}");
  CHECK(
      update(
          "y, v",
          R"(Momentum<alpha = 0.5, beta = 0.25, norm_coefficient = 0.0, mode = "nesterov">(r, t, x, g, g))") ==
      "float64[2] {-4.5,-3.5}; float64[2] {3,3}");
  CHECK(update("y, h", "Adagrad(r, t, x, g)") == error("3 inputs and 2 outputs for each tensor"));
}

}  // namespace
}  // namespace onnxhone::testing
