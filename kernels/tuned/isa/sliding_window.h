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

template <int Stride, class T>
void copy_rows(const PaddedPlane& plane, const T* input, const T* limit, T fill, T* padded) {
  const auto packet = [](const T* start) {
    if constexpr (Stride == 1) {
      return load(start);
    } else {
      return even_lanes<T>(load(start), load(start + lanes<T>));
    }
  };
  const Packet<T> lane_numbers = simd::plset<Packet<T>>(0);
  const std::span<const PaddedPlane::Phase> phases = plane.phases;
  for (const PaddedPlane::Row row : plane.input_rows) {
    for (const PaddedPlane::Phase phase : phases) {
      const T* from = input + row.input + phase.input;
      T* to = padded + row.padded + phase.padded;
      int64_t count = phase.count;
      if (limit - from < (count + lanes<T>)*Stride) {
        for (int64_t i = 0; i < count; ++i) to[i] = from[i * Stride];
        continue;
      }
      for (; count > lanes<T>; count -= lanes<T>, from += Stride * lanes<T>, to += lanes<T>)
        store(to, packet(from));
      store(to, lane_numbers < static_cast<T>(count) ? packet(from) : splat(fill));
    }
  }
}

// Copies a channel into a plane that has its padding of `fill` already. `limit` is the end of all channels.
// Rows are written in whole packets, and in rising order, so up to a packet beyond the plane becomes `fill`
// too.
template <class T>
void copy_into_plane(const PaddedPlane& plane, const T* input, const T* limit, T fill, T* padded) {
  if (plane.stride == 1) return copy_rows<1>(plane, input, limit, fill, padded);
  if (plane.stride == 2) return copy_rows<2>(plane, input, limit, fill, padded);
  for (const PaddedPlane::Row row : plane.input_rows) {
    for (const PaddedPlane::Phase phase : plane.phases) {
      for (int64_t i = 0; i < phase.count; ++i)
        padded[row.padded + phase.padded + i] = input[row.input + phase.input + i * plane.stride];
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

  // Folds each window with step(state, inputs, tap), and stores finish(state). Meanwhile it fetches the
  // channel at `next_input`.
  template <class Step, class Finish>
  void reduce(const T* padded, T initial, T* output, const T* next_input, Step step, Finish finish) const {
    const int64_t lines_per_group =
        divide_up(plane_.size * sizeof(T) / cache_line, std::ssize(packets_) / group);
    const auto* ahead = reinterpret_cast<const std::byte*>(next_input);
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
      for (int64_t line = 0; line < lines_per_group; ++line, ahead += cache_line) fetch(ahead);
      for (size_t tap = 0; tap < taps.size(); ++tap) {
#pragma GCC unroll 8
        for (int i = 0; i < group; ++i) states[i] = step(states[i], load(starts[i] + taps[tap]), tap);
      }
      // What spills over the end of a row is overwritten by the next rows.
#pragma GCC unroll 8
      for (int i = 0; i < group; ++i) {
        const int64_t place = places[i].output;
        if (place + lanes<T> <= size) {
          store(output + place, finish(states[i]));
        } else {
          store_first(output + place, finish(states[i]), size - place);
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
