// The strided copy. Axes are sorted and merged; two of them form a plane, which is cut into blocks; and one
// kernel, chosen from the plane's strides, copies each block.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "kernels/tuned/team.h"
#include "kernels/tuned/vectors.h"

namespace onnxhone::tuned {
namespace {

#if defined(__AVX512F__)
constexpr int register_bytes = 64;
#elif defined(__AVX2__)
constexpr int register_bytes = 32;
#else
constexpr int register_bytes = 16;
#endif

constexpr int64_t block_bytes = 32768;
constexpr int64_t transposed_block_side = 64;

// From here on, strides count bytes.
struct Axis {
  int64_t size;
  int64_t source;
  int64_t target;
};

// Each axis that is kept has at least two elements, so an array that fits in memory has fewer than this.
constexpr int max_rank = 64;

struct Axes {
  std::array<Axis, max_rank> list;  // outermost first
  int rank = 0;

  Axis take(int index) {
    if (index < 0) return {1, 0, 0};
    const Axis axis = list[index];
    std::copy(list.begin() + index + 1, list.begin() + rank, list.begin() + index);
    --rank;
    return axis;
  }
  Axis take_last() { return take(rank - 1); }
};

using BlockCopy = void (*)(Axis rows, Axis columns, const std::byte* source, std::byte* target);

template <int Size>
void copy_elements(Axis rows, Axis columns, const std::byte* source, std::byte* target) {
  if (columns.size < 8 && rows.size > columns.size) std::swap(rows, columns);
  for (int64_t row = 0; row < rows.size; ++row) {
    const std::byte* from = source + row * rows.source;
    std::byte* to = target + row * rows.target;
#pragma GCC unroll 4
    for (int64_t i = 0; i < columns.size; ++i) {
      std::memcpy(to + i * columns.target, from + i * columns.source, Size);
    }
  }
}

// Each row is one element, repeated.
template <int Size>
void fill_rows(Axis rows, Axis columns, const std::byte* source, std::byte* target) {
  constexpr int count = register_bytes / Size;
  if (columns.size < count) return copy_elements<Size>(rows, columns, source, target);
  for (int64_t row = 0; row < rows.size; ++row) {
    std::array<std::byte, register_bytes> pattern;
    for (int i = 0; i < count; ++i) std::memcpy(&pattern[i * Size], source + row * rows.source, Size);
    for (int64_t i = 0; i < columns.size; i += count) {
      std::byte* to = target + row * rows.target + std::min(i, columns.size - count) * Size;
      std::memcpy(to, pattern.data(), register_bytes);
    }
  }
}

// Each row is contiguous on both sides, and at least Piece bytes long. Its last piece overlaps the one
// before.
template <int Piece>
void copy_short_runs(Axis rows, Axis columns, const std::byte* source, std::byte* target) {
  const int64_t bytes = columns.size * columns.target;
  if constexpr (Piece > 1) {
    if (bytes < Piece) return copy_short_runs<Piece / 2>(rows, columns, source, target);
  }
  for (int64_t row = 0; row < rows.size; ++row) {
    for (int64_t i = 0; i < bytes; i += Piece) {
      const int64_t at = std::min(i, bytes - Piece);
      std::memcpy(target + row * rows.target + at, source + row * rows.source + at, Piece);
    }
  }
}

void copy_runs(Axis rows, Axis columns, const std::byte* source, std::byte* target) {
  const int64_t bytes = columns.size * columns.target;
  if (bytes <= 8 * register_bytes) return copy_short_runs<register_bytes>(rows, columns, source, target);
  for (int64_t row = 0; row < rows.size; ++row) {
    std::memcpy(target + row * rows.target, source + row * rows.source, bytes);
  }
}

// a[First], b[First], a[First + 1], b[First + 1], ...
template <int First, class Vector, size_t... Lane>
[[gnu::always_inline]] inline Vector interleave(Vector a, Vector b, std::index_sequence<Lane...>) {
  return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * sizeof...(Lane))...);
}

// A perfect shuffle rotates the bits of an element's index by one. After log2(Side) of them, the row and
// the column have changed places.
template <class Word, int Side>
[[gnu::always_inline]] inline void transpose_tile(const std::byte* source, int64_t source_stride,
                                                  std::byte* target, int64_t target_stride) {
  using Vector [[gnu::vector_size(Side * sizeof(Word))]] = Word;
  Vector rows[Side];
#pragma GCC unroll 16
  for (int i = 0; i < Side; ++i) std::memcpy(&rows[i], source + i * source_stride, sizeof(Vector));
#pragma GCC unroll 4
  for (int round = 1; round < Side; round *= 2) {
    Vector shuffled[Side];
#pragma GCC unroll 8
    for (int i = 0; i < Side / 2; ++i) {
      constexpr std::make_index_sequence<Side> lanes;
      shuffled[2 * i] = interleave<0>(rows[i], rows[i + Side / 2], lanes);
      shuffled[2 * i + 1] = interleave<Side / 2>(rows[i], rows[i + Side / 2], lanes);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Side; ++i) rows[i] = shuffled[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < Side; ++i) std::memcpy(target + i * target_stride, &rows[i], sizeof(Vector));
}

// The source is contiguous along `rows`, and the target along `columns`. Tiles overlap at the edges.
template <class Word, int Side = std::min<int>(16, register_bytes / sizeof(Word))>
void transpose(Axis rows, Axis columns, const std::byte* source, std::byte* target) {
  if constexpr (Side * sizeof(Word) < 8 || Side < 2) {
    copy_elements<sizeof(Word)>(rows, columns, source, target);
  } else if (std::min(rows.size, columns.size) < Side) {
    transpose<Word, Side / 2>(rows, columns, source, target);
  } else {
    for (int64_t i = 0; i < rows.size; i += Side) {
      for (int64_t j = 0; j < columns.size; j += Side) {
        const int64_t row = std::min(i, rows.size - Side);
        const int64_t column = std::min(j, columns.size - Side);
        transpose_tile<Word, Side>(source + row * rows.source + column * columns.source, columns.source,
                                   target + row * rows.target + column * columns.target, rows.target);
      }
    }
  }
}

struct Kernels {
  BlockCopy elements;
  BlockCopy fill;
  BlockCopy transpose;
};

Kernels kernels_for(int64_t element_size) {
  switch (element_size) {
    case 1: return {copy_elements<1>, fill_rows<1>, transpose<uint8_t>};
    case 2: return {copy_elements<2>, fill_rows<2>, transpose<uint16_t>};
    case 4: return {copy_elements<4>, fill_rows<4>, transpose<uint32_t>};
    case 8: return {copy_elements<8>, fill_rows<8>, transpose<uint64_t>};
    default: return {copy_elements<16>, fill_rows<16>, copy_elements<16>};
  }
}

// In the target's order, without axes of size 1, and with neighbours merged where both sides allow.
Axes simplified_axes(const StridedCopy& copy) {
  Axes axes;
  for (size_t i = 0; i < copy.sizes.size(); ++i) {
    if (copy.sizes[i] == 1) continue;
    const Axis axis{copy.sizes[i], copy.source_strides[i] * copy.element_size,
                    copy.target_strides[i] * copy.element_size};
    int at = axes.rank++;
    for (; at > 0 && std::abs(axes.list[at - 1].target) < std::abs(axis.target); --at) {
      axes.list[at] = axes.list[at - 1];
    }
    axes.list[at] = axis;
  }
  for (int i = axes.rank - 1; i > 0; --i) {
    const Axis& outer = axes.list[i - 1];
    Axis& inner = axes.list[i];
    if (outer.source == inner.source * inner.size && outer.target == inner.target * inner.size) {
      inner.size *= outer.size;
      axes.take(i - 1);
    }
  }
  return axes;
}

// An axis cut into blocks. The last block takes the remainder too, so none is smaller than a tile.
struct Cut {
  Axis axis;
  int64_t step;
  int64_t count = std::max<int64_t>(1, axis.size / step);

  Axis blocks() const { return {count, axis.source * step, axis.target * step}; }
  Axis block(int64_t index) const {
    return {index + 1 < count ? step : axis.size - index * step, axis.source, axis.target};
  }
};

struct Plane {
  Cut rows;
  Cut columns;
  BlockCopy kernel;
};

// Takes the plane's two axes out of `axes`.
Plane take_plane(Axes& axes, int64_t element_size) {
  const auto is_run = [&](Axis axis) { return axis.source == element_size && axis.target == element_size; };
  Axis columns = axes.take_last();
  // A tiny run moves as one wider element.
  if (const uint64_t bytes = columns.size * element_size;
      is_run(columns) && bytes <= 16 && std::has_single_bit(bytes)) {
    element_size = bytes;
    columns = axes.take_last();
  }

  const Kernels kernels = kernels_for(element_size);
  BlockCopy kernel = kernels.elements;
  if (is_run(columns)) {
    kernel = copy_runs;
  } else if (columns.target == element_size && columns.source == 0) {
    kernel = kernels.fill;
  } else if (columns.target == element_size) {
    for (int i = 0; i < axes.rank; ++i) {
      if (axes.list[i].source != element_size) continue;
      const Axis rows = axes.take(i);
      // A narrow plane gets longer blocks, of the same area.
      constexpr int64_t side = transposed_block_side;
      return {{rows, side * side / std::min(side, columns.size)},
              {columns, side * side / std::min(side, rows.size)},
              kernels.transpose};
    }
  }
  const int64_t block_size = block_bytes / element_size;
  return {{axes.take_last(), std::max<int64_t>(1, block_size / columns.size)}, {columns, block_size}, kernel};
}

// The last two of `axes` count the plane's blocks.
void copy_blocks(const Axes& axes, const Plane& plane, const StridedCopy& copy, int64_t begin, int64_t end) {
  std::array<int64_t, max_rank> index;
  int64_t source = 0;
  int64_t target = 0;
  const auto move_by = [&](int axis, int64_t steps) {
    source += steps * axes.list[axis].source;
    target += steps * axes.list[axis].target;
  };
  int64_t rest = begin;
  for (int axis = axes.rank - 1; axis >= 0; --axis) {
    index[axis] = rest % axes.list[axis].size;
    rest /= axes.list[axis].size;
    move_by(axis, index[axis]);
  }
  for (int64_t block = begin; block < end; ++block) {
    plane.kernel(plane.rows.block(index[axes.rank - 2]), plane.columns.block(index[axes.rank - 1]),
                 copy.source + source, copy.target + target);
    for (int axis = axes.rank - 1; axis >= 0; --axis) {
      move_by(axis, 1);
      if (++index[axis] < axes.list[axis].size) break;
      move_by(axis, -std::exchange(index[axis], 0));
    }
  }
}

void copy_strided(const StridedCopy& copy, const Team& team) {
  if (std::ranges::find(copy.sizes, 0) != copy.sizes.end()) return;
  int64_t bytes = copy.element_size;
  for (const int64_t size : copy.sizes) bytes *= size;

  Axes axes = simplified_axes(copy);
  const Plane plane = take_plane(axes, copy.element_size);
  axes.list[axes.rank++] = plane.rows.blocks();
  axes.list[axes.rank++] = plane.columns.blocks();
  int64_t blocks = 1;
  for (int i = 0; i < axes.rank; ++i) blocks *= axes.list[i].size;
  team.parallel_for(blocks, bytes / blocks,
                    [&](int64_t begin, int64_t end) { copy_blocks(axes, plane, copy, begin, end); });
}

}  // namespace

MoveLoops move_loops() { return {.copy = copy_strided}; }

}  // namespace onnxhone::tuned
