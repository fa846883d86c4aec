// The matrix product of one build, and the parts of it that convolutions use.
#pragma once

#include <optional>

#include "ir/function_ref.h"
#include "kernels/tuned/products.h"

namespace onnxhone::tuned {

// The rows [row, row + depth) and columns [column, column + width) of b.
struct Block {
  int64_t row;
  int64_t depth;
  int64_t column;
  int64_t width;
};

// Writes a block of a b that exists nowhere in memory, as panels of block.depth rows, one after another.
// It may write one packet beyond them.
template <class T>
using PanelWriter = FunctionRef<void(const Block& block, T* panels)>;

// A rectangle of a result.
struct Region {
  int64_t row;
  int64_t rows;
  int64_t column;
  int64_t columns;
};

// Shares `count` products of one size among the threads, each whole or in regions.
template <class T>
void for_each_region(const Product<T>& shape, int64_t count, Team& team,
                     FunctionRef<void(int64_t index, const Region& region)> body);

// Computes a region of a single product on the calling thread. A `writer` stands in for b.
template <class T>
void multiply_region(const Product<T>& product, const Region& region, Team& team,
                     std::optional<PanelWriter<T>> writer = {});

template <class T>
void multiply(const Product<T>& product, Team& team);

template <class T>
int64_t packed_size(int64_t depth, int64_t columns);

template <class T>
void pack(const Matrix<T>& b, int64_t depth, int64_t columns, T* packed, Team& team);

template <class T>
T multiply_add_peak(int64_t count);

}  // namespace onnxhone::tuned
