// Copies operands into the layouts that the tiles read, widening float32 on the way.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/tuned/isa/gemm.h"
#include "kernels/tuned/isa/gemm_tile.h"

namespace onnxhone::tuned {

template <class T>
EIGEN_ALWAYS_INLINE T element_at(Elements<T> from) {
  return from.is_narrow() ? read<float>(from.bytes) : read<T>(from.bytes);
}

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> packet_at(Elements<T> from) {
  if (!from.is_narrow()) return read<Packet<T>>(from.bytes);
  using Narrow [[gnu::vector_size(lanes<T> * sizeof(float))]] = float;
  using Wide [[gnu::vector_size(sizeof(Packet<T>))]] = T;
  Narrow narrow;
  std::memcpy(&narrow, from.bytes, sizeof(narrow));
  return std::bit_cast<Packet<T>>(__builtin_convertvector(narrow, Wide));
}

// `count` elements that are `stride` apart, then zeros.
template <class T>
Packet<T> gather(Elements<T> from, int64_t stride, int64_t count) {
  if (stride == 1 && !from.is_narrow() && std::bit_cast<uintptr_t>(from.bytes) % alignof(T) == 0) {
    return load_first(reinterpret_cast<const T*>(from.bytes), count);
  }
  T values[lanes<T>] = {};
  for (int64_t i = 0; i < count; ++i) values[i] = element_at(from + i * stride);
  return load(values);
}

template <class T>
void copy_elements(Elements<T> from, int64_t stride, int64_t count, T* to) {
  int64_t i = 0;
  for (; stride == 1 && i + lanes<T> <= count; i += lanes<T>) store(to + i, packet_at(from + i));
  for (; i < count; ++i) to[i] = element_at(from + i * stride);
}

template <class T>
bool has_plain_rows(const Matrix<T>& matrix) {
  return matrix.column_stride == 1 && !matrix.elements.is_narrow();
}

template <class T>
Rows rows_of(const Matrix<T>& matrix) {
  return {matrix.elements.bytes, matrix.row_stride * matrix.elements.element_size};
}

// The first rows of a matrix: where they are if the tiles can read them there, else copied to `spare`.
template <class T>
Rows plain_rows(const Matrix<T>& matrix, int64_t rows, int64_t columns, T* spare) {
  if (has_plain_rows(matrix)) return rows_of(matrix);
  for (int64_t i = 0; i < rows; ++i) {
    copy_elements(matrix.from(i, 0).elements, matrix.column_stride, columns, spare + i * columns);
  }
  return rows_at(spare, columns);
}

// Fills one packet's width of a panel from a matrix whose columns are contiguous.
template <class T>
void pack_transposed(const Matrix<T> b, int64_t depth, int64_t width, T* to) {
  int64_t k = 0;
  for (; k + lanes<T> <= depth; k += lanes<T>) {
    simd::PacketBlock<Packet<T>, lanes<T>> square;
#pragma GCC unroll 16
    for (int j = 0; j < lanes<T>; ++j) {
      square.packet[j] = j < width ? packet_at(b.elements + (j * b.column_stride + k)) : splat<T>(0);
    }
    simd::ptranspose(square);
#pragma GCC unroll 16
    for (int i = 0; i < lanes<T>; ++i) store(to + (k + i) * panel_width<T>, square.packet[i]);
  }
  for (; k < depth; ++k) store(to + k * panel_width<T>, gather(b.elements + k, b.column_stride, width));
}

// Fills one panel, up to a whole number of packets, from the top left corner of b.
template <class T>
void pack_panel(const Matrix<T> b, int64_t depth, int64_t width, T* panel) {
  if (b.column_stride != 1 && b.row_stride == 1) {
    for (int64_t j = 0; j < width; j += lanes<T>) {
      pack_transposed(b.from(0, j), depth, std::min<int64_t>(width - j, lanes<T>), panel + j);
    }
    return;
  }
  const int64_t contiguous = b.column_stride == 1 ? width / lanes<T> * lanes<T> : 0;
  for (int64_t k = 0; k < depth; ++k) {
    const Elements<T> row = b.elements + k * b.row_stride;
    T* const to = panel + k * panel_width<T>;
#pragma GCC unroll 4
    for (int j = 0; j < panel_width<T>; j += lanes<T>) {
      if (j < contiguous) store(to + j, packet_at(row + j));
    }
    for (int64_t j = contiguous; j < width; j += lanes<T>) {
      store(to + j,
            gather(row + j * b.column_stride, b.column_stride, std::min<int64_t>(width - j, lanes<T>)));
    }
  }
}

template <class T>
void pack_panels(const Matrix<T>& b, const Block& block, T* panels) {
  for (int64_t j = 0; j < block.width; j += panel_width<T>) {
    pack_panel(b.from(block.row, block.column + j), block.depth, std::min(block.width - j, panel_width<T>),
               panels + j * block.depth);
  }
}

}  // namespace onnxhone::tuned
