#include "ir/shape.h"

#include <algorithm>
#include <numeric>

#include "ir/limits.h"

namespace onnxhone {

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), "the size ", a, " + ", b, " overflows");
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), "the size ", a, " * ", b, " overflows");
  return product;
}

int64_t floor_div(int64_t a, int64_t b) {
  if (b == -1) return checked_multiply(a, -1);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

int64_t ceil_div(int64_t a, int64_t b) { return floor_div(a, b) + (b != -1 && a % b != 0); }

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    require(size >= 0, "the shape ", shape, " has a negative size");
    empty = empty || size == 0;
    const bool overflow = __builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count);
    require(!overflow, "the size of the shape ", shape, " overflows");
  }
  return empty ? 0 : count;
}

Ints strides_of(std::span<const int64_t> shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

int64_t resolve_axis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

Ints resolve_axes(std::span<const int64_t> axes, int64_t rank) {
  check_rank(rank);
  Ints resolved;
  resolved.reserve(axes.size());
  for (const int64_t given : axes) {
    const int64_t axis = resolve_axis(given, rank);
    require(std::ranges::count(resolved, axis) == 0, "the axes ", axes, " name axis ", axis, " twice");
    resolved.push_back(axis);
  }
  return resolved;
}

Ints count_up(int64_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

Ints inverse_order(std::span<const int64_t> permutation) {
  Ints positions(permutation.size());
  for (int64_t position = 0; const int64_t axis : permutation) positions.at(axis) = position++;
  return positions;
}

bool next_index(std::span<int64_t> index, std::span<const int64_t> shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

AxisSplit split_at(std::span<const int64_t> shape, int64_t axis) {
  axis = resolve_axis(axis, std::ssize(shape));
  return {element_count(shape.first(axis)), shape[axis], element_count(shape.subspan(axis + 1))};
}

}  // namespace onnxhone
