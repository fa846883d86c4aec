#pragma once

#include "kernels/vision/stencils.h"

namespace onnxhone {

// How an axis is read between and beyond its elements, which lie at the coordinates 0, 1, ..., size - 1.
struct Interpolation {
  enum class Mode { linear, nearest, cubic };
  enum class Padding { zeros, border, reflection };

  Mode mode = Mode::linear;
  Padding padding = Padding::zeros;
  // Whether the mirrors of a reflection stand on the outer elements, or half an element beyond them.
  bool align_corners = false;

  // For float and double. Any coordinate will do. The size may be 0 only if the padding is zeros.
  template <class T>
  AxisTaps<T> taps(T coordinate, int64_t size) const;
};

}  // namespace onnxhone
