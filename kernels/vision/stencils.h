// Interpolation at scattered points. The weights of a point are found once, and serve every channel.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace onnxhone {

template <class T>
struct Tap {
  int64_t position;
  T weight;
};

// The elements of one axis that a coordinate draws on. Padding of zeros has no tap.
template <class T>
class AxisTaps {
 public:
  // For a coordinate that has no place on an axis of this size. The result is NaN.
  static AxisTaps undefined(int64_t size) {
    AxisTaps taps;
    if (size > 0) taps.add(0, std::numeric_limits<T>::quiet_NaN());
    return taps;
  }

  // Taps at one position merge, so a point never has more taps than the image has elements, at any rank.
  void add(int64_t position, T weight) {
    for (Tap<T>& tap : std::span(taps_).first(count_)) {
      if (tap.position != position) continue;
      tap.weight += weight;
      return;
    }
    taps_[count_++] = {position, weight};
  }

  std::span<const Tap<T>> taps() const { return std::span(taps_).first(count_); }

 private:
  std::array<Tap<T>, 4> taps_{};
  size_t count_ = 0;
};

// A list of points, each a weighted sum of the elements of one channel.
template <class T>
class Stencils {
 public:
  int64_t size() const { return std::ssize(ends_); }
  // Whether more points would no longer fit the first-level cache.
  bool is_full() const { return taps_.size() + ends_.size() >= 1024; }
  void clear() {
    taps_.clear();
    ends_.clear();
  }

  // Adds a point in a channel of the given shape: the outer product of taps_along(axis), times `scale`.
  template <class TapsAlong>
  void add(std::span<const int64_t> shape, T scale, const TapsAlong& taps_along) {
    const size_t first = taps_.size();
    taps_.push_back({0, scale});
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const AxisTaps<T> along = taps_along(axis);
      const std::span<const Tap<T>> inner = along.taps();
      const size_t count = taps_.size() - first;
      if (inner.size() > 1) taps_.resize(first + count * inner.size());
      // From the back, so that each tap is read before its place is written.
      for (size_t i = count; i-- > 0;) {
        const Tap<T> outer = taps_[first + i];
        Tap<T>* out = &taps_[first + i * inner.size()];
        for (const Tap<T>& tap : inner)
          *out++ = {outer.position * shape[axis] + tap.position, outer.weight * tap.weight};
      }
      if (inner.empty()) taps_.resize(first);
    }
    ends_.push_back(taps_.size());
  }

  // Writes size() results.
  void apply(const T* channel, T* results) const {
    size_t tap = 0;
    for (const size_t end : ends_) {
      T sum = 0;
      for (; tap < end; ++tap) sum += taps_[tap].weight * channel[taps_[tap].position];
      *results++ = sum;
    }
  }

 private:
  std::vector<Tap<T>> taps_;
  std::vector<size_t> ends_;
};

}  // namespace onnxhone
