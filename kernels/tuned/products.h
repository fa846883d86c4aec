// Matrix products, convolutions and pools. No result may overlap an operand. The order in which each element
// is summed depends on the sizes and the instruction set, never on the threads or on packing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "kernels/tuned/team.h"
#include "kernels/tuned/window_axis.h"

namespace onnxhone::tuned {

// Elements that may be weights in a mapped file: at any alignment, and perhaps float32 in a float64 run.
template <class T>
struct Elements {
  const std::byte* bytes = nullptr;
  int64_t element_size = sizeof(T);  // or sizeof(float), to be widened as they are read

  Elements() = default;
  Elements(const T* values) : bytes(reinterpret_cast<const std::byte*>(values)) {}
  Elements(const std::byte* start, int64_t size) : bytes(start), element_size(size) {}

  bool is_narrow() const { return sizeof(T) > sizeof(float) && element_size == sizeof(float); }
  Elements operator+(int64_t count) const { return {bytes + count * element_size, element_size}; }
};

// Element (i, j) is at i * row_stride + j * column_stride.
template <class T>
struct Matrix {
  Elements<T> elements;
  int64_t row_stride = 0;
  int64_t column_stride = 1;

  Matrix transposed() const { return {elements, column_stride, row_stride}; }
  Matrix from(int64_t row, int64_t column) const {
    return {elements + (row * row_stride + column * column_stride), row_stride, column_stride};
  }
};

// The last step, taken while a result is still in the cache:
//   clamp(scale * sum + row_bias[i] + column_bias[j] + addend[i, j], low, high)
// It rounds as the separate operations would, and keeps NaN.
template <class T>
struct Epilogue {
  T scale = 1;
  const T* row_bias = nullptr;
  const T* column_bias = nullptr;
  const T* addend = nullptr;  // laid out like the result
  T low = -std::numeric_limits<T>::infinity();
  T high = std::numeric_limits<T>::infinity();

  bool clamps() const { return low != Epilogue{}.low || high != Epilogue{}.high; }
  // For the part of the result that has its corner there.
  Epilogue from(int64_t row, int64_t column, int64_t row_stride) const {
    const auto moved = [](const T* start, int64_t offset) { return start ? start + offset : nullptr; };
    return {scale,
            moved(row_bias, row),
            moved(column_bias, column),
            moved(addend, row * row_stride + column),
            low,
            high};
  }
};

// Up to this many rows or columns, dot products beat tiles that would be mostly empty or need transposing.
inline constexpr int64_t few_vectors = 4;

// Where one product of a batch finds its matrices, in elements.
struct BatchOffsets {
  int64_t a = 0;
  int64_t b = 0;
  int64_t c = 0;
};

// c[rows, columns] = a[rows, depth] * b[depth, columns]
template <class T>
struct Product {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  Matrix<T> a;
  Matrix<T> b;
  T* c = nullptr;
  int64_t c_row_stride = 0;
  Epilogue<T> epilogue;
  std::span<const BatchOffsets> batch;  // empty for a single product
  const T* packed_b = nullptr;          // what `pack` made of b, if the whole batch shares it
};

// Images are [batch, groups * channels, spatial axes...]. The epilogue's rows are the result's channels, and
// it takes no column bias.
template <class T>
struct Convolution {
  int64_t batch = 0;
  int64_t groups = 1;
  int64_t input_channels = 0;  // of one group
  int64_t output_channels = 0;
  std::span<const WindowAxis> window;
  const T* input = nullptr;
  Elements<T> weights;
  T* output = nullptr;
  Epilogue<T> epilogue;
  // What `transform_weights` made for this convolution's `winograd_tile`, if anything.
  const T* transformed_weights = nullptr;
};

enum class Pooling {
  max,  // NaN if the window holds one
  sum,
  average,
  average_with_padding,  // counts the padding, but not what a window overhangs beyond it
};

template <class T>
struct ProductLoops {
  void (*multiply)(const Product<T>& product, Team& team);

  // Packing b saves time where it is used in many products. `packed` is best aligned to a cache line.
  int64_t (*packed_size)(int64_t depth, int64_t columns);
  void (*pack)(const Matrix<T>& b, int64_t depth, int64_t columns, T* packed, Team& team);

  // The weights are [groups * output_channels, input_channels, kernel...].
  void (*convolve)(const Convolution<T>& convolution, Team& team);

  // Winograd's method makes a 3 x 3 convolution up to three times as fast, if its weights are transformed
  // once for many runs. Its error is up to three times that of the plain sums, at worst about 100 ulps of a
  // typical sum nearby. NaN and infinity come out as from the plain sums. `winograd_tile` is the side of the
  // square of outputs that it computes at once, or 0 if it would not pay.
  int (*winograd_tile)(const Convolution<T>& convolution);
  int64_t (*transformed_size)(const Convolution<T>& convolution);
  void (*transform_weights)(const Convolution<T>& convolution, T* transformed, Team& team);

  // The weights are [groups * input_channels, output_channels, kernel...]. The window is that of the
  // convolution being transposed, so its `input` sizes are those of this result. Pads may be negative.
  void (*convolve_transposed)(const Convolution<T>& convolution, Team& team);

  void (*pool)(Pooling pooling, int64_t planes, std::span<const WindowAxis> window, const T* input, T* output,
               Team& team);

  // Runs `count` independent multiply-adds of scalars as fast as the core can: the yardstick for `multiply`.
  T (*multiply_add_peak)(int64_t count);
};

// Defined in each build, and local to it.
template <class T>
ProductLoops<T> product_loops();

}  // namespace onnxhone::tuned
