// As in PyTorch, the padding applies to each tap and not to the coordinate. Only cubic taps show the
// difference.
#include "kernels/vision/interpolation.h"

#include <algorithm>
#include <cmath>

namespace onnxhone {
namespace {

using Mode = Interpolation::Mode;
using Padding = Interpolation::Padding;

// After this many elements, a reflected axis repeats.
int64_t period_of(const Interpolation& how, int64_t size) {
  return how.align_corners ? std::max<int64_t>(2 * (size - 1), 1) : 2 * size;
}

// The element that stands at a position beyond the axis.
int64_t padded_position(const Interpolation& how, int64_t position, int64_t size) {
  if (how.padding == Padding::border) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = period_of(how, size);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase - (how.align_corners ? 0 : 1);
}

// A coordinate that reads the same elements, and is small enough for an integer. NaN if there is none.
template <class T>
T brought_near(const Interpolation& how, T coordinate, int64_t size) {
  constexpr T reach = 3;
  if (coordinate >= -reach && coordinate <= size + reach) return coordinate;
  if (how.padding != Padding::reflection) return std::clamp<T>(coordinate, -reach, size + reach);
  // Twice the period is even, which keeps the way that ties round.
  return static_cast<T>(std::fmod(static_cast<double>(coordinate), 2.0 * period_of(how, size)));
}

// Keys' kernel with a = -0.75, at a distance of up to 2.
template <class T>
T cubic_weight(T distance) {
  constexpr T a = -0.75;
  return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                       : a * (distance - 1) * (distance - 2) * (distance - 2);
}

}  // namespace

template <class T>
AxisTaps<T> Interpolation::taps(T coordinate, int64_t size) const {
  coordinate = brought_near(*this, coordinate, size);
  if (std::isnan(coordinate)) return AxisTaps<T>::undefined(size);

  const T whole = mode == Mode::nearest ? std::rint(coordinate) : std::floor(coordinate);
  const T fraction = coordinate - whole;
  AxisTaps<T> result;
  const auto add = [&](int64_t step, T weight) {
    const int64_t position = static_cast<int64_t>(whole) + step;
    if (position >= 0 && position < size) {
      result.add(position, weight);
    } else if (padding != Padding::zeros) {
      result.add(padded_position(*this, position, size), weight);
    }
  };
  switch (mode) {
    case Mode::nearest: add(0, 1); break;
    case Mode::linear:
      add(0, 1 - fraction);
      add(1, fraction);
      break;
    case Mode::cubic:
      for (int64_t step = -1; step <= 2; ++step) add(step, cubic_weight(std::abs(step - fraction)));
      break;
  }
  return result;
}

template AxisTaps<float> Interpolation::taps(float, int64_t) const;
template AxisTaps<double> Interpolation::taps(double, int64_t) const;

}  // namespace onnxhone
