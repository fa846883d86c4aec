#include "kernels/tuned/isa/pool.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "kernels/tuned/isa/sliding_window.h"
#include "kernels/tuned/vectors.h"

namespace onnxhone::tuned {
namespace {

// How many elements each window averages, or nothing if the pooling is no average.
template <class T>
std::vector<T> divisors_of(Pooling pooling, std::span<const WindowAxis> window) {
  if (pooling == Pooling::max || pooling == Pooling::sum) return {};
  const bool with_padding = pooling == Pooling::average_with_padding;
  std::vector<T> divisors{1};
  for (const WindowAxis& axis : window) {
    const int64_t begin = with_padding ? -axis.pad_begin : 0;
    const int64_t end = axis.input + (with_padding ? axis.pad_end : 0);
    std::vector<T> nested(divisors.size() * axis.output);
    for (int64_t position = 0; position < axis.output; ++position) {
      int64_t count = 0;
      for (int64_t tap = 0; tap < axis.kernel; ++tap) {
        count += axis.source(position, tap) >= begin && axis.source(position, tap) < end;
      }
      for (size_t i = 0; i < divisors.size(); ++i) nested[i * axis.output + position] = divisors[i] * count;
    }
    divisors = std::move(nested);
  }
  return divisors;
}

template <class T>
void divide(T* values, std::span<const T> divisors) {
  size_t i = 0;
  for (; i + lanes<T> <= divisors.size(); i += lanes<T>)
    store(values + i, load(values + i) / load(&divisors[i]));
  for (; i < divisors.size(); ++i) values[i] /= divisors[i];
}

bool covers_input(const WindowAxis& axis) {
  return axis.output == 1 && axis.kernel == axis.input && axis.dilation == 1 && axis.pad_begin == 0;
}

template <class T, class Step>
void pool_with(Step step, T identity, std::span<const T> divisors, int64_t planes,
               std::span<const WindowAxis> axes, const T* input, T* output, Team& team) {
  const int64_t input_size = volume(axes, &WindowAxis::input);
  const SlidingWindow<T> window(axes);
  const PaddedPlane& plane = window.plane();
  team.parallel_for(planes, window.cost(), [&](int64_t begin, int64_t end) {
    T* const padded = team.scratch<T>(window.buffer_size()).data();
    window.fill_padding(padded, identity);
    for (int64_t i = begin; i < end; ++i) {
      copy_into_plane(plane, input + i * input_size, input + planes * input_size, identity, padded);
      window.reduce(padded, identity, output + i * plane.output_size, input + (i + 1) * input_size, step,
                    std::identity());
      divide(output + i * plane.output_size, divisors);
    }
  });
}

}  // namespace

template <class T>
void pool(Pooling pooling, int64_t planes, std::span<const WindowAxis> window, const T* input, T* output,
          Team& team) {
  if (planes * volume(window, &WindowAxis::output) == 0) return;
  const std::vector<T> divisors = divisors_of<T>(pooling, window);
  if (std::ranges::all_of(window, covers_input)) {
    vector_loops<T>().reduce(pooling == Pooling::max ? Reduction::max : Reduction::sum,
                             {planes, volume(window, &WindowAxis::input), 1}, input, output, team);
    for (int64_t i = 0; i < planes; ++i) divide<T>(output + i, divisors);
  } else if (pooling == Pooling::max) {
    const auto larger = [](Packet<T> state, Packet<T> inputs, size_t) { return maximum(inputs, state); };
    pool_with<T>(larger, -std::numeric_limits<T>::infinity(), {}, planes, window, input, output, team);
  } else {
    const auto add = [](Packet<T> state, Packet<T> inputs, size_t) { return state + inputs; };
    pool_with<T>(add, 0, divisors, planes, window, input, output, team);
  }
}

template void pool(Pooling, int64_t, std::span<const WindowAxis>, const float*, float*, Team&);
template void pool(Pooling, int64_t, std::span<const WindowAxis>, const double*, double*, Team&);

}  // namespace onnxhone::tuned
