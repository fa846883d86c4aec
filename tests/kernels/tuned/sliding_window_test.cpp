#include <cmath>
#include <limits>

#include "tests/kernels/tuned/product_checks.h"

namespace onnxhone::tuned {
namespace {

using Axes = std::vector<WindowAxis>;

WindowAxis axis(int64_t input, int64_t kernel, int64_t stride = 1, int64_t pad_begin = 0, int64_t pad_end = 0,
                int64_t dilation = 1) {
  WindowAxis result{input, 0, kernel, stride, dilation, pad_begin, pad_end};
  result.output = (input + pad_begin + pad_end - result.dilated_kernel()) / stride + 1;
  return result;
}

// As with ceil_mode.
WindowAxis overhanging(WindowAxis floored) {
  ++floored.output;
  return floored;
}

std::vector<Axes> windows() {
  return {
      {axis(70, 1)},
      {axis(101, 3, 2, 1, 0)},
      {axis(40, 4, 3, 2, 3, 2)},
      {axis(2100, 2100)},
      {axis(1, 1), axis(1, 1)},
      {axis(7, 1), axis(7, 1)},
      {axis(7, 7), axis(7, 7)},
      {axis(7, 5, 1, 2, 2), axis(7, 5, 1, 2, 2)},
      {axis(14, 3, 1, 1, 1), axis(14, 3, 1, 1, 1)},
      {axis(9, 7, 2, 3, 3), axis(37, 7, 2, 3, 3)},
      {axis(8, 1, 2), axis(35, 1, 2)},
      {axis(8, 4, 4), axis(21, 4, 4)},
      {axis(9, 3, 2, 2, 2, 2), axis(19, 2, 1, 0, 3, 3)},
      {axis(23, 3, 1, 1, 1), axis(1, 1)},
      {axis(1, 3, 1, 1, 1), axis(2, 5, 2, 2, 2)},
      {overhanging(axis(6, 3, 2, 1, 1)), overhanging(axis(8, 3, 2))},
      {axis(4, 2, 2), axis(5, 3, 1, 1, 0), axis(6, 2, 1, 1, 1, 2)},
      {axis(2, 2), axis(3, 1), axis(3, 2, 2, 1, 0), axis(4, 3, 1, 1, 1)},
  };
}

// One element that one window reads.
struct Reading {
  int64_t output;
  int64_t tap;
  int64_t input;  // or -1
  bool overhangs;
};

std::vector<Reading> readings_of(const Axes& window) {
  std::vector<Reading> readings{{0, 0, 0, false}};
  for (const WindowAxis& axis : window) {
    std::vector<Reading> nested;
    for (const Reading& outer : readings) {
      for (int64_t position = 0; position < axis.output; ++position) {
        for (int64_t tap = 0; tap < axis.kernel; ++tap) {
          const int64_t source = position * axis.stride + tap * axis.dilation - axis.pad_begin;
          const bool inside = outer.input >= 0 && source >= 0 && source < axis.input;
          nested.push_back({outer.output * axis.output + position, outer.tap * axis.kernel + tap,
                            inside ? outer.input * axis.input + source : -1,
                            outer.overhangs || source >= axis.input + axis.pad_end});
        }
      }
    }
    readings = std::move(nested);
  }
  return readings;
}

struct Channels {
  int64_t batch;
  int64_t groups;
  int64_t inputs;
  int64_t outputs;
};

template <class T>
std::vector<T> convolve_plainly(const Convolution<T>& convolution, const T* weights, bool transposed) {
  const int64_t inputs = convolution.input_channels;
  const int64_t outputs = convolution.output_channels;
  const int64_t taps = volume(convolution.window, &WindowAxis::kernel);
  const int64_t input_size =
      volume(convolution.window, transposed ? &WindowAxis::output : &WindowAxis::input);
  const int64_t output_size =
      volume(convolution.window, transposed ? &WindowAxis::input : &WindowAxis::output);
  std::vector<Reading> readings = readings_of({convolution.window.begin(), convolution.window.end()});
  std::erase_if(readings, [](const Reading& reading) { return reading.input < 0; });

  std::vector<T> result(convolution.batch * convolution.groups * outputs * output_size);
  for (int64_t plane = 0; plane < convolution.batch * convolution.groups * outputs; ++plane) {
    const int64_t filter = plane % (convolution.groups * outputs);
    T* const to = result.data() + plane * output_size;
    for (int64_t channel = 0; channel < inputs; ++channel) {
      const T* const from = convolution.input + (plane / outputs * inputs + channel) * input_size;
      const int64_t kernel = transposed ? (filter / outputs * inputs + channel) * outputs + filter % outputs
                                        : filter * inputs + channel;
      for (const Reading& reading : readings) {
        to[transposed ? reading.input : reading.output] +=
            weights[kernel * taps + reading.tap] * from[transposed ? reading.output : reading.input];
      }
    }
    for (int64_t i = 0; i < output_size; ++i) {
      to[i] = finish_plainly(convolution.epilogue, to[i], filter, i, plane * output_size + i);
    }
  }
  return result;
}

template <class T>
void check_convolution(const Axes& window, Channels channels, bool transposed, std::mt19937& random) {
  const auto [batch, groups, inputs, outputs] = channels;
  INFO("batch ", batch, ", ", groups, " groups of ", inputs, " to ", outputs, ", width ",
       window.back().input);
  const int64_t input_size = volume(window, transposed ? &WindowAxis::output : &WindowAxis::input);
  const int64_t output_size = volume(window, transposed ? &WindowAxis::input : &WindowAxis::output);
  const auto input = small_integers<T>(batch * groups * inputs * input_size, random);
  const auto weights =
      small_integers<T>(groups * inputs * outputs * volume(window, &WindowAxis::kernel), random);
  const auto terms = small_integers<T>(groups * outputs * (batch * output_size + 1), random);
  const StoredWeights<T> stored(weights, random() % 2);
  Convolution<T> convolution{batch, groups, inputs, outputs, window, input.data(), stored.elements()};
  if (random() % 2) convolution.epilogue = {.row_bias = terms.data(), .addend = terms.data(), .low = -99};
  const std::vector<T> expected = convolve_plainly(convolution, weights.data(), transposed);
  for_each_build_and_team<T>([&](const ProductLoops<T>& loops, Team& team) {
    std::vector<T> output(expected.size(), std::numeric_limits<T>::quiet_NaN());
    convolution.output = output.data();
    (transposed ? loops.convolve_transposed : loops.convolve)(convolution, team);
    CHECK(output == expected);
  });
}

constexpr Channels channel_counts[] = {{1, 1, 3, 8},  {2, 3, 2, 5}, {2, 19, 1, 1}, {1, 2, 1, 3},
                                       {1, 1, 17, 2}, {0, 1, 2, 2}, {1, 1, 0, 2},  {1, 1, 2, 0}};

TEST_CASE_TEMPLATE("convolutions match plain loops", T, float, double) {
  std::mt19937 random(1);
  for (const Axes& window : windows()) {
    for (const Channels& channels : channel_counts) check_convolution<T>(window, channels, false, random);
  }
  // Several blocks, whose edges fall inside a channel's taps and inside a row.
  check_convolution<T>({axis(7, 3, 1, 1, 1), axis(7, 3, 1, 1, 1)}, {1, 1, 90, 70}, false, random);
  check_convolution<T>({axis(33, 3, 1, 1, 1), axis(35, 3, 1, 1, 1)}, {1, 1, 5, 7}, false, random);
  check_convolution<T>({axis(0, 1, 1, 1, 1)}, {1, 1, 2, 2}, false, random);
}

TEST_CASE_TEMPLATE("transposed convolutions match plain loops", T, float, double) {
  std::mt19937 random(2);
  std::vector<Axes> all = windows();
  all.push_back({axis(12, 3, 2, -1, -2), axis(9, 2, 2, 0, -1)});
  for (const Axes& window : all) {
    for (const Channels& channels : channel_counts) check_convolution<T>(window, channels, true, random);
  }
}

template <class T>
std::vector<T> pool_plainly(Pooling pooling, int64_t planes, const Axes& window,
                            const std::vector<T>& input) {
  const int64_t output_size = volume(window, &WindowAxis::output);
  const int64_t input_size = volume(window, &WindowAxis::input);
  std::vector<T> result(planes * output_size,
                        pooling == Pooling::max ? -std::numeric_limits<T>::infinity() : 0);
  std::vector<T> counts(output_size);
  for (const Reading& reading : readings_of(window)) {
    counts[reading.output] += pooling == Pooling::average ? reading.input >= 0 : !reading.overhangs;
    for (int64_t plane = 0; plane < planes && reading.input >= 0; ++plane) {
      T& state = result[plane * output_size + reading.output];
      const T value = input[plane * input_size + reading.input];
      state = pooling == Pooling::max ? std::max(state, value) : state + value;
    }
  }
  if (pooling == Pooling::max || pooling == Pooling::sum) return result;
  for (size_t i = 0; i < result.size(); ++i) result[i] /= counts[i % output_size];
  return result;
}

template <class T>
bool equal_or_both_nan(T a, T b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

TEST_CASE_TEMPLATE("pools match plain loops", T, float, double) {
  std::mt19937 random(3);
  for (const Axes& window : windows()) {
    for (const int64_t planes : {0, 1, 41}) {
      const auto input = small_integers<T>(planes * volume(window, &WindowAxis::input), random);
      for (const Pooling pooling :
           {Pooling::max, Pooling::sum, Pooling::average, Pooling::average_with_padding}) {
        INFO("pooling ", pooling, " of ", planes, " planes of width ", window.back().input);
        const std::vector<T> expected = pool_plainly(pooling, planes, window, input);
        for_each_build_and_team<T>([&](const ProductLoops<T>& loops, Team& team) {
          std::vector<T> output(expected.size(), 99);
          loops.pool(pooling, planes, window, input.data(), output.data(), team);
          CHECK(std::ranges::equal(output, expected, equal_or_both_nan<T>));
        });
      }
    }
  }
}

TEST_CASE("a maximum is NaN wherever in the window the NaN is") {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<float> input{1, nan, 2, 3};
  for_each_build_and_team<float>([&](const ProductLoops<float>& loops, Team& team) {
    std::vector<float> output(4);
    loops.pool(Pooling::max, 1, Axes{axis(4, 2)}, input.data(), output.data(), team);
    loops.pool(Pooling::max, 1, Axes{axis(4, 4)}, input.data(), &output[3], team);
    CHECK(std::ranges::equal(output, std::vector{nan, nan, 3.0F, nan}, equal_or_both_nan<float>));
  });
}

}  // namespace
}  // namespace onnxhone::tuned
