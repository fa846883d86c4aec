// Loops over a padded plane, shared by convolutions and pools.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "kernels/tuned/isa/packet.h"
#include "kernels/tuned/padded_plane.h"

namespace onnxhone::tuned {

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> even_lanes(Packet<T> low, Packet<T> high) {
  using Vector [[gnu::vector_size(sizeof(Packet<T>))]] = T;
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return std::bit_cast<Packet<T>>(
        __builtin_shufflevector(std::bit_cast<Vector>(low), std::bit_cast<Vector>(high), (2 * Lane)...));
  }(std::make_integer_sequence<int, lanes<T>>{});
}

// to[i] = from[i * Stride] for i < count. Nothing at or after `limit` is read.
template <int Stride, class T>
EIGEN_ALWAYS_INLINE void copy_phase(const T* from, const T* limit, int64_t count, T* to) {
  const auto packet = [&](int64_t i) {
    const T* const start = from + i * Stride;
    if constexpr (Stride == 1) {
      return load(start);
    } else {
      return even_lanes<T>(load(start), load(start + lanes<T>));
    }
  };
  int64_t i = 0;
  const int64_t loadable = (limit - from) / Stride - lanes<T>;
  for (; i + lanes<T> <= count && i <= loadable; i += lanes<T>) store(to + i, packet(i));
  if (i == count) return;
  if (i <= loadable) return store_first(to + i, packet(i), count - i);
  for (; i < count; ++i) to[i] = from[i * Stride];
}

// Copies a channel into a plane whose padding is filled already. `limit` is the end of all channels.
template <class T>
void copy_into_plane(const PaddedPlane& plane, const T* input, const T* limit, T* padded) {
  const int64_t stride = plane.stride;
  for (const PaddedPlane::Phase phase : plane.phases) {
    for (const PaddedPlane::Row& row : plane.input_rows) {
      const T* const from = input + row.input + phase.input;
      T* const to = padded + row.padded + phase.padded;
      if (stride == 1) {
        copy_phase<1>(from, limit, phase.count, to);
      } else if (stride == 2) {
        copy_phase<2>(from, limit, phase.count, to);
      } else {
        for (int64_t i = 0; i < phase.count; ++i) to[i] = from[i * stride];
      }
    }
  }
}

// Writes whole packets, so up to a packet beyond `count`.
template <class T>
void fill_packets(T* to, int64_t count, T value) {
  for (int64_t i = 0; i < count; i += lanes<T>) store(to + i, splat(value));
}

// Reduces every window of one channel after another, a packet of outputs at a time.
template <class T>
class SlidingWindow {
 public:
  explicit SlidingWindow(std::span<const WindowAxis> window) : plane_(window) {
    packets_.reserve(plane_.output_rows.size() * (plane_.output_width / lanes<T> + 1) + group);
    int64_t output = 0;
    for (const int64_t row : plane_.output_rows) {
      for (int64_t x = 0; x < plane_.output_width; x += lanes<T>) packets_.push_back({row + x, output + x});
      output += plane_.output_width;
    }
    while (packets_.size() % group != 0) packets_.push_back(packets_.back());
  }

  const PaddedPlane& plane() const { return plane_; }
  int64_t cost() const { return std::ssize(packets_) * (std::ssize(plane_.taps) + 4) * 4; }

  // Packets may be read from any place in the plane, hence the margin.
  int64_t buffer_size() const { return plane_.size + 2 * lanes<T>; }
  void fill_padding(T* padded, T value) const { fill_packets(padded, plane_.size + lanes<T>, value); }

  // Folds each window with step(state, inputs, tap).
  template <class Step>
  void reduce(const T* padded, T initial, T* output, Step step) const {
    const std::span<const int64_t> taps = plane_.taps;
    const int64_t size = plane_.output_size;
    for (const Place *places = packets_.data(), *end = places + packets_.size(); places != end;
         places += group) {
      Packet<T> states[group];
      const T* starts[group];
#pragma GCC unroll 8
      for (int i = 0; i < group; ++i) {
        states[i] = splat(initial);
        starts[i] = padded + places[i].padded;
      }
      for (size_t tap = 0; tap < taps.size(); ++tap) {
#pragma GCC unroll 8
        for (int i = 0; i < group; ++i) states[i] = step(states[i], load(starts[i] + taps[tap]), tap);
      }
      // What spills over the end of a row is overwritten by the next rows.
#pragma GCC unroll 8
      for (int i = 0; i < group; ++i) {
        const int64_t place = places[i].output;
        if (place + lanes<T> <= size) {
          store(output + place, states[i]);
        } else {
          store_first(output + place, states[i], size - place);
        }
      }
    }
  }

 private:
  // Enough independent sums to hide their latency, and a divisor of the usual heights: 7, 14, 28...
  static constexpr int group = 7;

  struct Place {
    int64_t padded;
    int64_t output;
  };

  PaddedPlane plane_;
  std::vector<Place> packets_;
};

}  // namespace onnxhone::tuned
