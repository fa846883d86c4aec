// The innermost loops of a matrix product, which keep their sums in registers.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "kernels/tuned/isa/packet.h"

namespace onnxhone::tuned {

// A tile of sums, a row of b and one element of a fill the registers.
inline constexpr int tile_rows = 6;
inline constexpr int tile_packets = EIGEN_ARCH_DEFAULT_NUMBER_OF_REGISTERS >= 32 ? 4 : 2;

// A panel is the columns of b that one tile reads.
template <class T>
inline constexpr int64_t panel_width = tile_packets * lanes<T>;

inline constexpr int64_t cache_line = 64;

constexpr int64_t divide_up(int64_t size, int64_t unit) { return (size + unit - 1) / unit; }
constexpr int64_t round_up(int64_t size, int64_t unit) { return divide_up(size, unit) * unit; }

// A scalar or a packet at any address.
template <class Value>
EIGEN_ALWAYS_INLINE Value read(const std::byte* from) {
  Value value;
  std::memcpy(&value, from, sizeof(Value));
  return value;
}

// Rows of contiguous elements at any alignment. The stride is in bytes.
struct Rows {
  const std::byte* start = nullptr;
  int64_t stride = 0;

  const std::byte* operator[](int64_t row) const { return start + row * stride; }
};

template <class T>
Rows rows_at(const T* start, int64_t stride) {
  return {reinterpret_cast<const std::byte*>(start), stride * int64_t{sizeof(T)}};
}

// Cache lines to fetch from each row, one row per step of a tile, so that memory and arithmetic overlap.
struct Prefetch {
  Rows rows;
  int64_t lines = 0;
};

template <class T>
struct Tile {
  Rows a;
  Rows b;  // readable in whole packets
  Prefetch ahead;
  int64_t depth;
  T* c;
  int64_t c_stride;
  int64_t last_lanes;  // of the last packet in each row of c
  bool accumulate;
};

template <class T, int RowCount, int Packets>
void multiply_tile(const Tile<T>& tile) {
  Packet<T> sums[RowCount][Packets];
#pragma GCC unroll 8
  for (int i = 0; i < RowCount; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Packets; ++j) {
      sums[i][j] = splat<T>(0);
      __builtin_prefetch(tile.c + i * tile.c_stride + j * lanes<T>, 1);
    }
  }

  const Rows a = tile.a;
  const Rows b = tile.b;
  const Prefetch ahead = tile.ahead;
  for (int64_t k = 0; k < tile.depth; ++k) {
    for (int64_t i = 0; i < ahead.lines; ++i) __builtin_prefetch(ahead.rows[k] + i * cache_line, 0, 2);
    Packet<T> b_row[Packets];
#pragma GCC unroll 4
    for (int j = 0; j < Packets; ++j) b_row[j] = read<Packet<T>>(b[k] + j * sizeof(Packet<T>));
#pragma GCC unroll 8
    for (int i = 0; i < RowCount; ++i) {
      const Packet<T> factor = splat(read<T>(a[i] + k * sizeof(T)));
#pragma GCC unroll 4
      for (int j = 0; j < Packets; ++j) sums[i][j] = multiply_add(factor, b_row[j], sums[i][j]);
    }
  }

  const Tile<T> target = tile;  // A store of a packet could alias the original.
#pragma GCC unroll 8
  for (int i = 0; i < RowCount; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Packets; ++j) {
      T* const c = target.c + i * target.c_stride + j * lanes<T>;
      if (j + 1 < Packets || target.last_lanes == lanes<T>) {
        store(c, target.accumulate ? sums[i][j] + load(c) : sums[i][j]);
      } else {
        store_first(c, target.accumulate ? sums[i][j] + load_first(c, target.last_lanes) : sums[i][j],
                    target.last_lanes);
      }
    }
  }
}

// Static, because the table would otherwise be a unique symbol, which cannot be made local to its build.
template <class T>
static void multiply_tile(const Tile<T>& tile, int64_t rows, int64_t packets) {
  static constexpr auto kernels = []<int... Index>(std::integer_sequence<int, Index...>) {
    return std::array{&multiply_tile<T, Index / tile_packets + 1, Index % tile_packets + 1>...};
  }(std::make_integer_sequence<int, tile_rows * tile_packets>{});
  kernels[(rows - 1) * tile_packets + packets - 1](tile);
}

// The dot products of `count` rows with one vector: for where too few columns are left to fill a packet.
template <class T>
std::array<T, tile_rows> dot_rows(Rows rows, int64_t count, const std::byte* vector, int64_t depth) {
  const std::byte* starts[tile_rows];
  Packet<T> sums[tile_rows];
#pragma GCC unroll 8
  for (int i = 0; i < tile_rows; ++i) {
    starts[i] = rows[i < count ? i : 0];
    sums[i] = splat<T>(0);
  }
  const size_t bytes = depth * sizeof(T);
  size_t offset = 0;
  for (; offset + sizeof(Packet<T>) <= bytes; offset += sizeof(Packet<T>)) {
    const auto factors = read<Packet<T>>(vector + offset);
#pragma GCC unroll 8
    for (int i = 0; i < tile_rows; ++i) {
      sums[i] = multiply_add(read<Packet<T>>(starts[i] + offset), factors, sums[i]);
    }
  }
  std::array<T, tile_rows> dots;
#pragma GCC unroll 8
  for (int i = 0; i < tile_rows; ++i) dots[i] = sum_of_lanes(sums[i]);
  for (; offset < bytes; offset += sizeof(T)) {
#pragma GCC unroll 8
    for (int i = 0; i < tile_rows; ++i) dots[i] += read<T>(starts[i] + offset) * read<T>(vector + offset);
  }
  return dots;
}

}  // namespace onnxhone::tuned
