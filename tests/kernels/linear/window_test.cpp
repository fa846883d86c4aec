#include "kernels/linear/window.h"

#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

std::optional<Window> window_of(const std::string& op, const std::string& sizes) {
  const Model model = snippet(22, "y = " + op + "(x, w)", "float[1,1," + sizes + "] x, float[1,1,3,4] w");
  return explicit_window(model.graph->nodes().back());
}

TEST_CASE("an explicit window has every default filled in") {
  const Window window = window_of("Conv<strides = [2,1]>", "H,W").value();
  CHECK(window.kernel == Ints{3, 4});
  CHECK(window.strides == Ints{2, 1});
  CHECK(window.dilations == Ints{1, 1});
  CHECK(window.pads == Ints{0, 0, 0, 0});
}

TEST_CASE("automatic pads need the input's size only along an axis with a stride") {
  constexpr auto conv = "Conv<auto_pad = \"SAME_UPPER\", strides = [2,1]>";
  CHECK(window_of(conv, "8,W").value().pads == Ints{0, 1, 1, 2});
  CHECK(window_of(conv, "9,W").value().pads == Ints{1, 1, 1, 2});
  CHECK(!window_of(conv, "H,8"));
}

TEST_CASE("a transposed convolution's output_shape becomes pads and output padding") {
  constexpr auto conv = "ConvTranspose<output_shape = [4,9], strides = [2,2]>";
  const Window window = window_of(conv, "2,3").value();
  CHECK(window.pads == Ints{1, 0, 0, 0});
  CHECK(window.output_padding == Ints{0, 1});
  CHECK(!window_of(conv, "H,3"));
}

}  // namespace
}  // namespace onnxhone::testing
