// Concrete shapes, and arithmetic on sizes that refuses to overflow.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace onnxhone {

using Ints = std::vector<int64_t>;
using Shape = Ints;

int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);

// Quotients rounded down and up. `b` is not 0.
int64_t floor_div(int64_t a, int64_t b);
int64_t ceil_div(int64_t a, int64_t b);

// Fails on a negative size, and if the sizes other than 0 overflow, so that strides are safe too.
int64_t element_count(std::span<const int64_t> shape);

// Row-major, in elements.
Ints strides_of(std::span<const int64_t> shape);

// An axis counted from the front. Fails unless -rank <= axis < rank.
int64_t resolve_axis(int64_t axis, int64_t rank);
// The same for several, in their order. Fails if one is named twice.
Ints resolve_axes(std::span<const int64_t> axes, int64_t rank);

// 0, 1, ..., count - 1.
Ints count_up(int64_t count);
// For each axis, its position in the permutation.
Ints inverse_order(std::span<const int64_t> permutation);

// Steps `index` to the next position in `shape`, in row-major order. False after the last.
bool next_index(std::span<int64_t> index, std::span<const int64_t> shape);

// A shape seen as [outer, size, inner] around one axis.
struct AxisSplit {
  int64_t outer, size, inner;
};
AxisSplit split_at(std::span<const int64_t> shape, int64_t axis);

}  // namespace onnxhone
