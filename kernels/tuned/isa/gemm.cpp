// The product goes through b in blocks that stay in the cache while every row of a passes over them. Only b
// is packed: the tiles read a one element at a time, so it can stay where it is.
#include "kernels/tuned/isa/gemm.h"

#include <algorithm>
#include <numeric>

#include "kernels/tuned/isa/gemm_pack.h"
#include "kernels/tuned/isa/gemm_tile.h"

namespace onnxhone::tuned {
namespace {

// Up to this many rows, fetching b from memory takes a good part of the time.
constexpr int64_t few_rows = 96;

struct BlockLimits {
  int64_t depth;
  int64_t bytes;
};

// Blocks for the second level of the cache, which holds 1 MiB on most cores with AVX-512 and less on others.
constexpr BlockLimits level2_block =
    tile_packets > 2 ? BlockLimits{384, 384 << 10} : BlockLimits{1024, 256 << 10};

// The processor sees by itself that longer rows of a are read in order.
constexpr int64_t longest_fetched_row = 512;

// With few rows, each small block is fetched while the one before it is used.
constexpr BlockLimits level1_block{128, 32 << 10};

// Cuts `size` into as few equal shares as stay within `most`, which is a multiple of `unit` as they are.
int64_t even_share(int64_t size, int64_t most, int64_t unit) {
  return round_up(divide_up(size, divide_up(size, most)), unit);
}

// The last columns of a product, which are computed as dot products.
template <class T>
int64_t dot_columns(const Product<T>& product) {
  if (product.depth < 4 * lanes<T>) return 0;
  if (product.columns <= few_vectors) return product.columns;
  const int64_t rest = product.columns % lanes<T>;
  return rest <= lanes<T> / 4 ? rest : 0;
}

template <class T>
bool has_dense_columns(const Product<T>& product) {
  return product.b.row_stride == 1 && product.b.column_stride == product.depth;
}

template <class T>
void finish_region(const Product<T>& product, const Region& region) {
  const int64_t stride = product.c_row_stride;
  apply_epilogue(product.epilogue.from(region.row, region.column, stride), region.rows, region.columns,
                 product.c + region.row * stride + region.column, stride);
}

// One region of one product, block by block.
template <class T>
class BlockedProduct {
 public:
  BlockedProduct(const Product<T>& product, const Region& region, Team& team,
                 std::optional<PanelWriter<T>> writer)
      : product_(product),
        region_(region),
        writer_(writer),
        first_dot_(product.columns - dot_columns(product)),
        strips_(divide_up(region.rows, tile_rows)) {
    choose_blocks();
    const int64_t panels_size = depth_ * round_up(width_, panel_width<T>) + lanes<T>;
    panels_ = team.scratch<T>(panels_size + (few_vectors + tile_rows) * depth_).data();
    vectors_ = panels_ + panels_size;
    spare_rows_ = vectors_ + few_vectors * depth_;
  }

  void run() {
    const int64_t count = depth_blocks_ * column_blocks_;
    for (int64_t i = 0; i < count; ++i) multiply_block(block(i), i + 1 < count ? block(i + 1) : Block{});
  }

 private:
  // The depth of the blocks sets the order of summation, so it depends on the product and not on the region.
  void choose_blocks() {
    const bool streams = !writer_ && product_.rows <= few_rows && product_.columns > 4 * panel_width<T> &&
                         (product_.b.column_stride == 1 || has_dense_columns(product_));
    const BlockLimits limits = streams ? level1_block : level2_block;
    depth_ = even_share(product_.depth, limits.depth, lanes<T>);
    depth_blocks_ = divide_up(product_.depth, depth_);

    const int64_t panel_bytes = depth_ * panel_width<T> * sizeof(T);
    width_ = even_share(region_.columns, limits.bytes / panel_bytes * panel_width<T>, panel_width<T>);
    column_blocks_ = divide_up(region_.columns, width_);
    row_major_order_ = streams && !product_.packed_b && product_.b.column_stride == 1;
    fetches_columns_ = streams && !product_.packed_b && !row_major_order_;
  }

  Block block(int64_t index) const {
    const int64_t row = (row_major_order_ ? index / column_blocks_ : index % depth_blocks_) * depth_;
    const int64_t column = (row_major_order_ ? index % column_blocks_ : index / depth_blocks_) * width_;
    return {row, std::min(depth_, product_.depth - row), region_.column + column,
            std::min(width_, region_.columns - column)};
  }

  // Where b holds the panel that starts `offset` columns into a block.
  Rows stored_panel(const Block& block, int64_t offset) const {
    const int64_t column = block.column + offset;
    if (!product_.packed_b) return rows_of(product_.b.from(block.row, column));
    return rows_at(product_.packed_b + column * product_.depth + block.row * panel_width<T>, panel_width<T>);
  }

  // The dense columns of a panel are one run of memory. It is fetched in order, a piece per block, while the
  // columns before it are in use.
  Rows later_columns(const Block& block, int64_t offset) const {
    const int64_t column = std::min(block.column + offset + width_, product_.columns - panel_width<T>);
    return rows_of<T>({product_.b.from(0, column).elements + block.row * panel_width<T>, panel_width<T>});
  }

  Rows panel(const Block& block, int64_t offset) const {
    return in_place_ ? stored_panel(block, offset) : rows_at(panels_ + offset * block.depth, panel_width<T>);
  }

  void load_block(const Block& block) {
    // A copy pays only if it is read more than once.
    in_place_ = product_.packed_b || (!writer_ && has_plain_rows(product_.b) && region_.rows <= tile_rows &&
                                      block.width % lanes<T> == 0);
    if (writer_) {
      (*writer_)(block, panels_);
    } else if (!in_place_) {
      pack_panels(product_.b, block, panels_);
    }
    for (int64_t j = tiled_width(block); j < block.width; ++j) {
      const Rows rows = panel(block, j - j % panel_width<T>);
      T* const vector = vectors_ + (block.column + j - first_dot_) * depth_;
      for (int64_t k = 0; k < block.depth; ++k) vector[k] = read<T>(rows[k] + j % panel_width<T> * sizeof(T));
    }
  }

  int64_t tiled_width(const Block& block) const {
    return std::clamp<int64_t>(first_dot_ - block.column, 0, block.width);
  }

  void multiply_block(const Block& block, const Block& next) {
    load_block(block);
    // Tiles of whole packets apply the epilogue themselves.
    const int64_t tiled = tiled_width(block);
    const int64_t finished = tiled % lanes<T> == 0 ? tiled : tiled - tiled % panel_width<T>;
    // Strips of nearly equal height: one or two rows alone could not hide the latency of a multiply-add.
    const int64_t height = region_.rows / strips_;
    const int64_t taller_strips = region_.rows % strips_;
    for (int64_t strip = 0, row = region_.row; strip < strips_; ++strip) {
      const Region part{row, height + (strip < taller_strips), block.column, block.width};
      const Rows a = plain_rows(product_.a.from(row, block.row), part.rows, block.depth, spare_rows_);
      multiply_tiles(a, part, block, next, strip);
      multiply_dots(a, part, block);
      if (is_last(block) && finished < block.width)
        finish_region(product_, {row, part.rows, block.column + finished, block.width - finished});
      row += part.rows;
    }
  }

  bool is_last(const Block& block) const { return block.row + block.depth == product_.depth; }

  // The last strips share the fetching of the next block: each takes its own rows of every stage. They aim at
  // the last byte of each line's worth, because a row that is not aligned got its start with the panel
  // before.
  Prefetch ahead(const Block& next, int64_t strip, int64_t offset) const {
    const int64_t sharers = std::min(strips_, stage_depth);
    const int64_t turn = strip - (strips_ - sharers);
    const bool lies_in_rows = product_.packed_b || product_.b.column_stride == 1 || fetches_columns_;
    if (writer_ || !lies_in_rows || offset >= next.width || turn < 0) return {};
    const Rows rows = fetches_columns_ ? later_columns(next, offset) : stored_panel(next, offset);
    const int64_t first = stage_depth * turn / sharers;
    const int64_t element_size = product_.packed_b ? sizeof(T) : product_.b.elements.element_size;
    return {{rows[first] + cache_line - 1, rows.stride},
            stage_depth * (turn + 1) / sharers - first,
            divide_up(panel_width<T> * element_size, cache_line)};
  }

  // The bytes from a panel of b, where it is stored, to the next.
  int64_t stored_step() const {
    if (product_.packed_b) return product_.depth * panel_width<T> * sizeof(T);
    return panel_width<T> * product_.b.column_stride * product_.b.elements.element_size;
  }

  // The whole panels in one call, and the rest in another.
  void multiply_tiles(Rows a, const Region& part, const Block& block, const Block& next,
                      int64_t strip) const {
    const int64_t stride = product_.c_row_stride;
    const bool is_last_strip = strip + 1 == strips_;
    const Matrix<T> next_a = is_last_strip ? product_.a.from(region_.row, next.row)
                                           : product_.a.from(part.row + part.rows, block.row);
    for (int64_t j = 0, width = tiled_width(block); j < width;) {
      const int64_t columns = std::min(width - j, panel_width<T>);
      const int64_t tiles = (width - j) / columns;
      const int64_t packets = divide_up(columns, lanes<T>);
      const Epilogue<T> epilogue = product_.epilogue.from(part.row, block.column + j, stride);
      multiply_strip<T>(
          {.a = a,
           .next_a =
               has_plain_rows(next_a) && block.depth <= longest_fetched_row ? next_a.elements.bytes : nullptr,
           .b = panel(block, j),
           .next_b = ahead(next, strip, j),
           .b_step = in_place_ ? stored_step() : block.depth * panel_width<T> * int64_t{sizeof(T)},
           .next_b_step = stored_step(),
           .depth = block.depth,
           .tiles = tiles,
           .last_lanes = columns - (packets - 1) * lanes<T>,
           .c = product_.c + part.row * stride + block.column + j,
           .c_stride = stride,
           .accumulate = block.row > 0,
           .epilogue = is_last(block) ? &epilogue : nullptr},
          part.rows, packets);
      j += tiles * columns;
    }
  }

  void multiply_dots(Rows a, const Region& part, const Block& block) const {
    for (int64_t j = block.column + tiled_width(block); j < block.column + block.width; ++j) {
      const auto dots = dot_rows<T>(a, part.rows, rows_at(vectors_, depth_)[j - first_dot_], block.depth);
      for (int64_t i = 0; i < part.rows; ++i) {
        T& sum = product_.c[(part.row + i) * product_.c_row_stride + j];
        sum = block.row > 0 ? sum + dots[i] : dots[i];
      }
    }
  }

  const Product<T>& product_;
  const Region region_;
  const std::optional<PanelWriter<T>> writer_;
  const int64_t first_dot_;
  const int64_t strips_;  // of rows, each one tile high

  int64_t depth_ = 0;
  int64_t width_ = 0;
  int64_t depth_blocks_ = 0;
  int64_t column_blocks_ = 0;
  bool row_major_order_ = false;
  bool fetches_columns_ = false;
  bool in_place_ = false;

  T* panels_ = nullptr;
  T* vectors_ = nullptr;  // the dot columns of the block, each contiguous
  T* spare_rows_ = nullptr;
};

// A few rows times a b whose columns are contiguous, which is then read once, in order.
template <class T>
void multiply_by_columns(const Product<T>& product, const Region& region, Team& team) {
  const int64_t depth = product.depth;
  T* const spare = team.scratch<T>((tile_rows + region.rows) * depth).data();
  const Rows a = plain_rows(product.a.from(region.row, 0), region.rows, depth, spare + tile_rows * depth);
  const int64_t end = region.column + region.columns;
  for (int64_t j = region.column; j < end; j += tile_rows) {
    const int64_t count = std::min<int64_t>(end - j, tile_rows);
    const Rows columns = plain_rows(product.b.transposed().from(j, 0), count, depth, spare);
    for (int64_t i = 0; i < region.rows; ++i) {
      const auto dots = dot_rows<T>(columns, count, a[i], depth);
      std::copy_n(dots.begin(), count, product.c + (region.row + i) * product.c_row_stride + j);
    }
  }
  finish_region(product, region);
}

// Of the ways to cut a result into `parts` regions, the number of cuts across its rows with which each
// thread reads the least of a and b.
int64_t best_row_parts(int64_t rows, int64_t columns, int64_t parts) {
  const auto reading = [&](int64_t row_parts) { return rows * (parts / row_parts) + columns * row_parts; };
  int64_t best = 1;
  for (int64_t row_parts = 2; row_parts <= parts; ++row_parts) {
    if (parts % row_parts == 0 && reading(row_parts) < reading(best)) best = row_parts;
  }
  return best;
}

}  // namespace

template <class T>
void multiply_region(const Product<T>& product, const Region& region, Team& team,
                     std::optional<PanelWriter<T>> writer) {
  if (product.depth == 0) {
    for (int64_t i = region.row; i < region.row + region.rows; ++i) {
      std::fill_n(product.c + i * product.c_row_stride + region.column, region.columns, T{0});
    }
    finish_region(product, region);
  } else if (!writer && product.rows <= few_vectors && product.b.row_stride == 1 &&
             product.depth >= lanes<T>) {
    multiply_by_columns(product, region, team);
  } else {
    BlockedProduct<T>(product, region, team, writer).run();
  }
}

template <class T>
void for_each_region(const Product<T>& shape, int64_t count, Team& team,
                     FunctionRef<void(int64_t, const Region&)> body) {
  const int64_t rows = shape.rows;
  const int64_t columns = shape.columns;
  if (rows == 0 || columns == 0) return;
  const int64_t cost = (rows + tile_rows) * divide_up(columns, lanes<T>) * (shape.depth + 16);
  const int64_t threads = team.threads_for(count * cost);
  const int64_t parts = count >= 8 * threads ? 1 : threads / std::gcd(count, threads);
  const int64_t row_parts = best_row_parts(rows, columns, parts);
  const int64_t column_parts = parts / row_parts;

  const int64_t unit =
      shape.packed_b || columns >= 8 * column_parts * panel_width<T> ? panel_width<T> : lanes<T>;
  const auto first_column = [&](int64_t part) {
    return part == column_parts ? columns : columns / unit * part / column_parts * unit;
  };
  team.parallel_for(count * parts, divide_up(cost, parts), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t row_part = task % parts / column_parts;
      const int64_t row = rows * row_part / row_parts;
      const int64_t column = first_column(task % column_parts);
      const Region region{row, rows * (row_part + 1) / row_parts - row, column,
                          first_column(task % column_parts + 1) - column};
      if (region.rows > 0 && region.columns > 0) body(task / parts, region);
    }
  });
}

template <class T>
void multiply(const Product<T>& product, Team& team) {
  const int64_t count = std::max<int64_t>(std::ssize(product.batch), 1);
  for_each_region(product, count, team, [&](int64_t index, const Region& region) {
    const BatchOffsets offsets = product.batch.empty() ? BatchOffsets{} : product.batch[index];
    Product<T> single = product;
    single.a.elements = product.a.elements + offsets.a;
    single.b.elements = product.b.elements + offsets.b;
    single.c += offsets.c;
    if (single.epilogue.addend) single.epilogue.addend += offsets.c;
    multiply_region(single, region, team);
  });
}

template <class T>
int64_t packed_size(int64_t depth, int64_t columns) {
  return depth * round_up(columns, panel_width<T>);
}

template <class T>
void pack(const Matrix<T>& b, int64_t depth, int64_t columns, T* packed, Team& team) {
  team.parallel_for(divide_up(columns, panel_width<T>), depth * panel_width<T>,
                    [&](int64_t begin, int64_t end) {
                      const int64_t column = begin * panel_width<T>;
                      const int64_t width = std::min(end * panel_width<T>, columns) - column;
                      pack_panels(b, {0, depth, column, width}, packed + column * depth);
                    });
}

template <class T>
T multiply_add_peak(int64_t count) {
  constexpr int chains = tile_rows * tile_packets;
  const Packet<T> factor = splat<T>(1 / static_cast<T>(count));
  Packet<T> sums[chains];
#pragma GCC unroll 32
  for (int i = 0; i < chains; ++i) sums[i] = splat<T>(i);
  for (int64_t done = 0; done < count; done += chains * lanes<T>) {
#pragma GCC unroll 32
    for (Packet<T>& sum : sums) sum = multiply_add(sum, factor, factor);
  }
  Packet<T> total = splat<T>(0);
#pragma GCC unroll 32
  for (const Packet<T>& sum : sums) total += sum;
  return sum_of_lanes(total);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define ONNXHONE_INSTANTIATE(T)                                                                          \
  template void for_each_region(const Product<T>&, int64_t, Team&,                                       \
                                FunctionRef<void(int64_t, const Region&)>);                              \
  template void multiply_region(const Product<T>&, const Region&, Team&, std::optional<PanelWriter<T>>); \
  template void multiply(const Product<T>&, Team&);                                                      \
  template int64_t packed_size<T>(int64_t, int64_t);                                                     \
  template void pack(const Matrix<T>&, int64_t, int64_t, T*, Team&);                                     \
  template T multiply_add_peak<T>(int64_t);
// NOLINTEND(bugprone-macro-parentheses)
ONNXHONE_INSTANTIATE(float)
ONNXHONE_INSTANTIATE(double)

}  // namespace onnxhone::tuned
