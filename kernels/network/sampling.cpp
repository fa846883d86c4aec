#include "kernels/network/sampling.h"

#include <cmath>

#include "kernels/operands.h"

namespace onnxhone {
namespace {

// NaN gives `low`.
template <class T>
T limited(T value, int64_t low, int64_t high) {
  return value > low ? std::min<T>(value, high) : low;
}

Sampling::Mode mode_of(const Node& node) {
  using Mode = Sampling::Mode;
  if (node.opset() < 11 && node.get<std::string>("mode") == "bilinear") return Mode::linear;
  return choice_of<Mode>(node, "mode", {"nearest", "linear", "cubic"});
}

}  // namespace

Sampling::Sampling(const Node& node)
    : mode_(mode_of(node)),
      cubic_coefficient_(node.get<float>("cubic_coeff_a", -0.75F)),
      antialias_(node.flag("antialias")),
      exclude_outside_(node.flag("exclude_outside")) {
  if (!node.attribute("nearest_mode")) return;
  nearest_mode_ = choice_of<NearestMode>(node, "nearest_mode",
                                         {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  transformation_ =
      choice_of<Transformation>(node, "coordinate_transformation_mode",
                                {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                 "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
}

template <class T>
T Sampling::coordinate(const ResizedAxis& axis, int64_t output) const {
  constexpr T half = 0.5;
  const T x = output;
  const T scale = axis.scale;
  const T input_size = axis.input_size;
  const T output_size = axis.output_size;
  const T start = axis.start;
  const T end = axis.end;
  const bool single = axis.output_size == 1;
  switch (transformation_) {
    case Transformation::half_pixel: return (x + half) / scale - half;
    case Transformation::half_pixel_symmetric:
      return input_size / 2 * (1 - output_size / (scale * input_size)) + (x + half) / scale - half;
    case Transformation::pytorch_half_pixel: return single ? 0 : (x + half) / scale - half;
    case Transformation::align_corners:
      return single ? 0 : x * (input_size - 1) / static_cast<T>(axis.output_extent - 1);
    case Transformation::asymmetric: return x / scale;
    case Transformation::tf_half_pixel_for_nn: return (x + half) / scale;
    case Transformation::tf_crop_and_resize: break;
  }
  if (single) return half * (start + end) * (input_size - 1);
  return start * (input_size - 1) + x * (end - start) * (input_size - 1) / (output_size - 1);
}

float Sampling::round(float position, const ResizedAxis& axis) const {
  const float below = std::floor(position);
  // The scale is rounded, so an exact tie such as 4 / (8 / 7) may come out just beside one half.
  const bool tie = std::abs(position - below - 0.5F) <= 1e-6F;
  const float nearest = std::round(position);
  switch (nearest_mode_) {
    case NearestMode::round_prefer_floor: return tie ? below : nearest;
    case NearestMode::round_prefer_ceil: return tie ? below + 1 : nearest;
    case NearestMode::floor: return below;
    case NearestMode::ceil: return std::ceil(position);
    case NearestMode::by_scale: break;
  }
  return axis.scale < 1 ? std::ceil(position) : below;
}

Ints Sampling::nearest(const ResizedAxis& axis) const {
  Ints sources(axis.output_size);
  for (int64_t i = 0; i < axis.output_size; ++i) {
    sources[i] = static_cast<int64_t>(
        limited<double>(round(coordinate<float>(axis, i), axis), 0, axis.input_size - 1));
  }
  return sources;
}

// A triangle, or Keys's cubic.
double Sampling::filter(double distance) const {
  const double x = std::abs(distance);
  const double a = cubic_coefficient_;
  if (mode_ == Mode::linear) return std::max(1 - x, 0.0);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

template <class T>
Taps<T> Sampling::taps(const ResizedAxis& axis) const {
  const double squeeze = antialias_ ? std::min(axis.scale, 1.0) : 1;
  const auto reach = static_cast<int64_t>(std::ceil((mode_ == Mode::linear ? 1 : 2) / squeeze));
  Taps<T> taps{2 * reach};
  std::vector<double> weights(taps.count);
  for (int64_t i = 0; i < axis.output_size; ++i) {
    const auto position = limited<double>(coordinate<T>(axis, i), -1, axis.input_size);
    const int64_t first = static_cast<int64_t>(std::floor(position)) - reach + 1;
    double total = 0;
    for (int64_t j = 0; j < taps.count; ++j) {
      const int64_t index = std::clamp<int64_t>(first + j, 0, axis.input_size - 1);
      const bool excluded = exclude_outside_ && index != first + j;
      weights[j] = excluded ? 0 : filter((static_cast<double>(first + j) - position) * squeeze);
      total += weights[j];
      taps.indices.push_back(index);
    }
    for (const double weight : weights)
      taps.weights.push_back(static_cast<T>(total == 0 ? weight : weight / total));
  }
  return taps;
}

template Taps<float> Sampling::taps(const ResizedAxis&) const;
template Taps<double> Sampling::taps(const ResizedAxis&) const;

Ints Sampling::outside(const ResizedAxis& axis) const {
  Ints outputs;
  for (int64_t i = 0; crops() && i < axis.output_size; ++i) {
    const auto position = coordinate<float>(axis, i);
    if (limited(position, 0, axis.input_size - 1) != position) outputs.push_back(i);
  }
  return outputs;
}

}  // namespace onnxhone
