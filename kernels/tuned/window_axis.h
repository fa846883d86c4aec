#pragma once

#include <cstdint>
#include <span>

namespace onnxhone::tuned {

// How a window slides along one spatial axis. Output o reads the inputs
//   o * stride - pad_begin + t * dilation,  0 <= t < kernel,
// and any of them outside [0, input) is padding.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;

  int64_t dilated_kernel() const { return (kernel - 1) * dilation + 1; }
  int64_t source(int64_t position, int64_t tap) const {
    return position * stride - pad_begin + tap * dilation;
  }
  bool is_identity() const { return kernel == 1 && stride == 1 && pad_begin == 0 && output == input; }

  bool operator==(const WindowAxis&) const = default;
};

// The product of one size over all axes, as in volume(window, &WindowAxis::output).
inline int64_t volume(std::span<const WindowAxis> window, int64_t WindowAxis::* size) {
  int64_t product = 1;
  for (const WindowAxis& axis : window) product *= axis.*size;
  return product;
}

}  // namespace onnxhone::tuned
