#include "kernels/tuned/isa/pool.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/tuned/isa/sliding_window.h"

namespace onnxhone::tuned {
namespace {

template <class T>
struct Largest {
  static constexpr T identity = -std::numeric_limits<T>::infinity();

  template <class Value>
  Value operator()(Value state, Value inputs, size_t /*tap*/ = 0) const {
    return maximum(inputs, state);
  }
};

template <class T>
struct Sum {
  static constexpr T identity = 0;

  template <class Value>
  Value operator()(Value state, Value inputs, size_t /*tap*/ = 0) const {
    return state + inputs;
  }
};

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

// Halves long runs, so that the error of a sum grows with the logarithm of their length.
template <class T, class Step>
T reduce_run(const T* input, int64_t size, Step step) {
  if (size > 128 * lanes<T>) {
    const int64_t half = size / (2 * lanes<T>)*lanes<T>;
    return step(reduce_run(input, half, step), reduce_run(input + half, size - half, step));
  }
  Packet<T> states = splat(Step::identity);
  int64_t i = 0;
  for (; i + lanes<T> <= size; i += lanes<T>) states = step(states, load(input + i));
  T values[lanes<T>];
  store(values, states);
  T state = Step::identity;
  for (const T value : values) state = step(state, value);
  for (; i < size; ++i) state = step(state, input[i]);
  return state;
}

bool covers_input(const WindowAxis& axis) {
  return axis.output == 1 && axis.kernel == axis.input && axis.dilation == 1 && axis.pad_begin == 0;
}

template <class T, class Step>
void pool_with(Step step, std::span<const T> divisors, int64_t planes, std::span<const WindowAxis> axes,
               const T* input, T* output, Team& team) {
  const int64_t input_size = volume(axes, &WindowAxis::input);
  if (std::ranges::all_of(axes, covers_input)) {
    return team.parallel_for(planes, input_size + 32, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        output[i] = reduce_run(input + i * input_size, input_size, step);
        divide(output + i, divisors);
      }
    });
  }
  const SlidingWindow<T> window(axes);
  const PaddedPlane& plane = window.plane();
  team.parallel_for(planes, window.cost(), [&](int64_t begin, int64_t end) {
    T* const padded = team.scratch<T>(window.buffer_size()).data();
    window.fill_padding(padded, Step::identity);
    for (int64_t i = begin; i < end; ++i) {
      copy_into_plane(plane, input + i * input_size, input + planes * input_size, padded);
      window.reduce(padded, Step::identity, output + i * plane.output_size, step);
      divide(output + i * plane.output_size, divisors);
    }
  });
}

}  // namespace

template <class T>
void pool(Pooling pooling, int64_t planes, std::span<const WindowAxis> window, const T* input, T* output,
          Team& team) {
  if (planes * volume(window, &WindowAxis::output) == 0) return;
  if (pooling == Pooling::max) return pool_with<T>(Largest<T>{}, {}, planes, window, input, output, team);
  pool_with<T>(Sum<T>{}, divisors_of<T>(pooling, window), planes, window, input, output, team);
}

template void pool(Pooling, int64_t, std::span<const WindowAxis>, const float*, float*, Team&);
template void pool(Pooling, int64_t, std::span<const WindowAxis>, const double*, double*, Team&);

}  // namespace onnxhone::tuned
