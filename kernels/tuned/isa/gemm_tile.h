// The innermost loops of a matrix product, which keep their sums in registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "kernels/tuned/isa/epilogue.h"
#include "kernels/tuned/isa/packet.h"

namespace onnxhone::tuned {

// A tile of sums, a row of b and one element of a fill the registers.
inline constexpr int tile_rows = 6;
inline constexpr int tile_packets = EIGEN_ARCH_DEFAULT_NUMBER_OF_REGISTERS >= 32 ? 4 : 2;

// A panel is the columns of b that one tile reads.
template <class T>
inline constexpr int64_t panel_width = tile_packets * lanes<T>;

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

// Of one row of a panel, which is never more than a line in the narrower builds.
EIGEN_ALWAYS_INLINE void fetch_lines(const std::byte* start, int64_t lines) {
  fetch(start);
  for (int64_t i = 1; tile_packets > 2 && i < lines; ++i) fetch(start + i * cache_line);
}

template <class T, int Packets>
EIGEN_ALWAYS_INLINE void fetch_row(const T* row) {
#pragma GCC unroll 4
  for (int j = Packets * lanes<T> - 1; j >= 0; j -= cache_line / sizeof(T)) __builtin_prefetch(row + j, 1);
}

// A tile takes the depth in stages, and before each asks for memory that later tiles will read.
inline constexpr int64_t stage_depth = 16;

// The error of a sum grows with its length, so a tile goes to memory and starts anew after this many terms.
inline constexpr int64_t longest_sum = 384;

// Of every `stage_depth` rows, the first `count` are fetched.
struct Prefetch {
  Rows rows;
  int64_t count = 0;
  int64_t lines = 0;  // of each row
};

// Rows of a times a block of b, as a row of tiles.
template <class T>
struct Strip {
  Rows a;
  const std::byte* next_a;  // the rows to fetch, as far apart as those of a; or null
  Rows b;                   // the first panel, readable in whole packets
  Prefetch next_b;
  int64_t b_step;       // the bytes from one panel to the next
  int64_t next_b_step;  // the same in `next_b`
  int64_t depth;
  int64_t tiles;
  int64_t last_lanes;  // of the last packet in each row of a tile
  T* c;
  int64_t c_stride;
  bool accumulate;
  // With its biases and addend at the strip's corner. Null unless the sums are final, and in whole packets.
  const Epilogue<T>* epilogue;
};

// Sums that stay in registers.
template <class T, int RowCount, int Packets>
class Tile {
 public:
  EIGEN_ALWAYS_INLINE Tile() {
    update([](int, int, Packet<T>) { return splat<T>(0); });
  }

  // Adds the outer product of column k of a and row k of b.
  EIGEN_ALWAYS_INLINE void multiply(Rows a, Rows b, int64_t k) {
    Packet<T> b_row[Packets];
#pragma GCC unroll 4
    for (int j = 0; j < Packets; ++j) b_row[j] = read<Packet<T>>(b[k] + j * sizeof(Packet<T>));
    update([&](int i, int j, Packet<T> sum) {
      return multiply_add(splat(read<T>(a[i] + k * sizeof(T))), b_row[j], sum);
    });
  }

  EIGEN_ALWAYS_INLINE void add(const T* terms, int64_t row_stride) {
    update([=](int i, int j, Packet<T> sum) { return sum + load(terms + i * row_stride + j * lanes<T>); });
  }

  // `column` counts from the epilogue's corner.
  EIGEN_ALWAYS_INLINE void finish(const Epilogue<T>& epilogue, int64_t column, int64_t row_stride) {
    if (const T scale = epilogue.scale; scale != 1)
      update([=](int, int, Packet<T> sum) { return sum * scale; });
    if (const T* bias = epilogue.row_bias) update([=](int i, int, Packet<T> sum) { return sum + bias[i]; });
    if (epilogue.column_bias) add(epilogue.column_bias + column, 0);
    if (epilogue.addend) add(epilogue.addend + column, row_stride);
    if (epilogue.clamps()) update([&](int, int, Packet<T> sum) { return clamped(sum, epilogue); });
  }

  EIGEN_ALWAYS_INLINE void store_to(T* c, int64_t row_stride) {
    update([=](int i, int j, Packet<T> sum) {
      store(c + i * row_stride + j * lanes<T>, sum);
      return sum;
    });
  }

 private:
  EIGEN_ALWAYS_INLINE void update(auto formula) {
#pragma GCC unroll 8
    for (int i = 0; i < RowCount; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Packets; ++j) sums_[i][j] = formula(i, j, sums_[i][j]);
    }
  }

  Packet<T> sums_[RowCount][Packets];
};

// Writes or adds the columns that c has of a tile that has been put aside.
template <class T>
[[gnu::noinline]] void store_columns(const T* sums, int64_t rows, int64_t columns, bool accumulate, T* c,
                                     int64_t c_stride) {
  for (int64_t i = 0; i < rows; ++i, sums += panel_width<T>, c += c_stride) {
    for_each_packet<T>(
        columns, [=](auto at) { at.store(c, accumulate ? at.load(sums) + at.load(c) : at.load(sums)); });
  }
}

// Adds the terms from `begin` to `end` to one tile of c.
template <class T, int RowCount, int Packets>
EIGEN_ALWAYS_INLINE void multiply_tile(const Strip<T>& strip, int64_t index, int64_t begin, int64_t end) {
  T* const c = strip.c + index * panel_width<T>;
  for (int i = 0; i < RowCount; ++i) fetch_row<T, Packets>(c + i * strip.c_stride);
  const Rows a = strip.a;
  const Rows b{strip.b.start + index * strip.b_step, strip.b.stride};
  Tile<T, RowCount, Packets> tile;
  int64_t k = begin;
  // Each of the first tiles fetches one row of the next strip of a.
  const std::byte* const next_a =
      strip.next_a && index < RowCount ? strip.next_a + index * a.stride : nullptr;
  const auto [next_b, count, lines] = strip.next_b;
  for (; (next_a || count > 0) && k + stage_depth <= end; k += stage_depth) {
    if (next_a) fetch(next_a + k * sizeof(T));
    for (int64_t i = 0; i < count; ++i) fetch_lines(next_b[k + i] + index * strip.next_b_step, lines);
#pragma GCC unroll 4
    for (int64_t i = 0; i < stage_depth; ++i) tile.multiply(a, b, k + i);
  }
#pragma GCC unroll 4
  for (; k < end; ++k) tile.multiply(a, b, k);

  const bool accumulate = strip.accumulate || begin > 0;
  if (strip.last_lanes < lanes<T>) {
    T sums[RowCount * panel_width<T>];
    tile.store_to(sums, panel_width<T>);
    return store_columns(sums, RowCount, (Packets - 1) * lanes<T> + strip.last_lanes, accumulate, c,
                         strip.c_stride);
  }
  if (accumulate) tile.add(c, strip.c_stride);
  if (strip.epilogue && end == strip.depth)
    tile.finish(*strip.epilogue, index * panel_width<T>, strip.c_stride);
  tile.store_to(c, strip.c_stride);
}

template <class T, int RowCount, int Packets>
[[gnu::flatten]] void multiply_strip(const Strip<T>& strip) {
  for (int64_t index = 0; index < strip.tiles; ++index) {
    for (int64_t k = 0; k < strip.depth; k += longest_sum)
      multiply_tile<T, RowCount, Packets>(strip, index, k, std::min(k + longest_sum, strip.depth));
  }
}

// Static, because the table would otherwise be a unique symbol, which cannot be made local to its build.
template <class T>
static void multiply_strip(const Strip<T>& strip, int64_t rows, int64_t packets) {
  static constexpr auto kernels = []<int... Index>(std::integer_sequence<int, Index...>) {
    return std::array{&multiply_strip<T, Index / tile_packets + 1, Index % tile_packets + 1>...};
  }(std::make_integer_sequence<int, tile_rows * tile_packets>{});
  kernels[(rows - 1) * tile_packets + packets - 1](strip);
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
