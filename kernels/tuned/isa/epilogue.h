// The last step of a product, for results that are already in memory.
#pragma once

#include "kernels/tuned/isa/places.h"
#include "kernels/tuned/products.h"

namespace onnxhone::tuned {

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> clamped(Packet<T> value, const Epilogue<T>& epilogue) {
  return at_most(at_least(value, epilogue.low), epilogue.high);
}

// The epilogue of a convolution's output planes from `plane` on, whose rows then count from 0.
template <class T>
Epilogue<T> epilogue_from(const Convolution<T>& convolution, int64_t plane, int64_t plane_size) {
  const int64_t filter = plane % (convolution.groups * convolution.output_channels);
  return convolution.epilogue.from(filter, (plane - filter) * plane_size, plane_size);
}

// `c` and the epilogue are at the corner of the rows.
template <class T>
void apply_epilogue(const Epilogue<T> epilogue, int64_t rows, int64_t columns, T* c, int64_t row_stride) {
  if (epilogue.scale == 1 && !epilogue.row_bias && !epilogue.column_bias && !epilogue.addend &&
      !epilogue.clamps())
    return;
  for (int64_t i = 0; i < rows; ++i) {
    T* const row = c + i * row_stride;
    const T bias = epilogue.row_bias ? epilogue.row_bias[i] : -T{0};  // x + -0 is x, even for x = -0
    for_each_packet<T>(columns, [&](auto at) {
      Packet<T> value = at.load(row) * epilogue.scale + bias;
      if (epilogue.column_bias) value += at.load(epilogue.column_bias);
      if (epilogue.addend) value += at.load(epilogue.addend + i * row_stride);
      at.store(row, clamped(value, epilogue));
    });
  }
}

}  // namespace onnxhone::tuned
