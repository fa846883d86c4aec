#include <cmath>
#include <limits>

#include "tests/kernels/tuned/product_checks.h"

namespace onnxhone::tuned {
namespace {

WindowAxis three_taps(int64_t input, int64_t pad_begin = 1, int64_t pad_end = 1) {
  return {input, input + pad_begin + pad_end - 2, 3, 1, 1, pad_begin, pad_end};
}

struct Layer {
  int64_t batch, channels, filters;
  std::vector<WindowAxis> window;
  int tile;
};

// The sums of small integers are exact when taken plainly, so any difference is Winograd's error.
template <class T>
struct Comparison {
  void check() {
    const StoredWeights<T> stored(weights, true);
    const Convolution<T> convolution{layer.batch,
                                     1,
                                     layer.channels,
                                     layer.filters,
                                     layer.window,
                                     input.data(),
                                     stored.elements(),
                                     nullptr,
                                     {.row_bias = terms.data(), .addend = terms.data(), .low = -200}};
    // The error that products.h states. A typical term is 19.
    const T bound = 19 * std::sqrt(T{9} * layer.channels) * 100 * std::numeric_limits<T>::epsilon();
    const auto is_near = [=](T a, T b) {
      return a == b || std::abs(a - b) <= bound || (std::isnan(a) && std::isnan(b));
    };
    for_each_build_and_team<T>([&](const ProductLoops<T>& loops, Team& team) {
      REQUIRE(loops.winograd_tile(convolution) == layer.tile);
      std::vector<T> transformed(loops.transformed_size(convolution));
      loops.transform_weights(convolution, transformed.data(), team);
      const auto result = [&](const T* transformed_weights) {
        std::vector<T> output(terms.size(), 1e9);
        Convolution<T> task = convolution;
        task.output = output.data();
        task.transformed_weights = transformed_weights;
        loops.convolve(task, team);
        return output;
      };
      CHECK(std::ranges::equal(result(transformed.data()), result(nullptr), is_near));
    });
  }

  const Layer& layer;
  std::mt19937 random{1};
  std::vector<T> input =
      small_integers<T>(layer.batch * layer.channels * volume(layer.window, &WindowAxis::input), random);
  std::vector<T> weights = small_integers<T>(layer.filters * layer.channels * 9, random);
  std::vector<T> terms =
      small_integers<T>(layer.batch * layer.filters * volume(layer.window, &WindowAxis::output), random);
};

TEST_CASE_TEMPLATE("Winograd's method gives the plain sums", T, float, double) {
  for (const Layer& layer : std::vector<Layer>{
           {1, 16, 16, {three_taps(16), three_taps(16)}, 4},
           {2, 19, 37, {three_taps(13), three_taps(18)}, 4},
           {1, 17, 70, {three_taps(15, 0, 0), three_taps(14, 3, 2)}, 4},
           {1, 48, 33, {three_taps(90, 2, 0), three_taps(61)}, 4},  // several bands
           {1, 400, 21, {three_taps(7), three_taps(7)}, 2},
           {3, 16, 17, {three_taps(3), three_taps(41, 0, 1)}, 2},
           {1, 16, 16, {three_taps(1, 4, 4), three_taps(1, 4, 4)}, 2},
       }) {
    INFO(layer.channels, " channels of ", layer.window[0].input, " x ", layer.window[1].input);
    Comparison<T>{layer}.check();
  }
}

TEST_CASE("Winograd's method spreads neither NaN nor infinity") {
  const Layer layer{2, 16, 16, {three_taps(16), three_taps(16)}, 4};
  for (const float wild : {NAN, INFINITY}) {
    for (const auto operand : {&Comparison<float>::input, &Comparison<float>::weights}) {
      Comparison<float> comparison{layer};
      (comparison.*operand).end()[-40] = wild;
      comparison.check();
    }
  }
}

TEST_CASE("Winograd's method is for dense 3 x 3 kernels over enough channels and pixels") {
  const auto tile = [](int64_t groups, int64_t channels, const std::vector<WindowAxis>& window) {
    return build_for(Isa::baseline).float32.products.winograd_tile({1, groups, channels, 64, window});
  };
  const WindowAxis plain = three_taps(28);
  CHECK(tile(1, 64, {plain, plain}) == 4);
  CHECK(tile(2, 64, {plain, plain}) == 0);
  CHECK(tile(1, 3, {plain, plain}) == 0);
  CHECK(tile(1, 64, {plain}) == 0);
  CHECK(tile(1, 64, {three_taps(3), three_taps(3)}) == 0);
  CHECK(tile(1, 64, {plain, {28, 14, 3, 2, 1, 1, 1}}) == 0);
  CHECK(tile(1, 64, {plain, {28, 28, 3, 1, 2, 2, 2}}) == 0);
  CHECK(tile(1, 64, {plain, {28, 28, 5, 1, 1, 2, 2}}) == 0);
}

}  // namespace
}  // namespace onnxhone::tuned
