#include "kernels/movement/indexing.h"

#include <numeric>
#include <utility>

#include "kernels/movement/operands.h"

namespace onnxhone {

void check_element_indices(const Dims& data, const Dims& indices, int64_t axis) {
  require(indices.size() == data.size(), "the indices must have rank ", data.size(), ", not ",
          indices.size());
  for (int64_t other = 0; other < std::ssize(data); ++other) {
    require(other == axis || !below(data[other], indices[other]), "indices of the shape ", indices,
            " reach outside data of the shape ", data);
  }
}

Ints element_positions(const Shape& data, const Shape& index_shape, Ints indices, int64_t axis) {
  Ints strides = strides_of(data);
  const int64_t index_stride = std::exchange(strides[axis], 0);
  const int64_t row_size = index_shape.back();
  Ints row(index_shape.size() - 1);
  for (auto next = indices.begin(); next != indices.end();
       next_index(row, std::span(index_shape).first(row.size()))) {
    const int64_t row_start = std::inner_product(row.begin(), row.end(), strides.begin(), int64_t{0});
    for (int64_t column = 0; column < row_size; ++column, ++next)
      *next = row_start + column * strides.back() + resolve_index(*next, data[axis]) * index_stride;
  }
  return indices;
}

std::optional<Dims> slices_shape(const Dims& data, const Dims& indices, int64_t batch_rank) {
  require(!data.empty() && !indices.empty(), "neither the data nor the indices may have rank 0");
  require(batch_rank >= 0 && batch_rank < std::min(std::ssize(data), std::ssize(indices)), "the shapes ",
          data, " and ", indices, " cannot have ", batch_rank, " batch axes");
  const std::optional<int64_t> depth = indices.back().constant();
  if (!depth) return std::nullopt;
  require(*depth <= std::ssize(data) - batch_rank, "an index has ", *depth,
          " coordinates, but the data only ", std::ssize(data) - batch_rank, " axes for them");
  Dims shape(indices.begin(), indices.end() - 1);
  for (int64_t axis = 0; axis < batch_rank; ++axis)
    shape[axis] =
        unify(indices[axis], data[axis], "the shapes ", data, " and ", indices, " differ in their batch");
  shape.insert(shape.end(), data.begin() + batch_rank + *depth, data.end());
  return shape;
}

Slices indexed_slices(const Shape& data, const Shape& index_shape, const Ints& indices, int64_t batch_rank) {
  const int64_t depth = index_shape.back();
  const auto rows = std::span(index_shape).first(index_shape.size() - 1);
  const int64_t rows_per_batch = element_count(rows.subspan(batch_rank));
  Slices slices{Ints(element_count(rows)), element_count(std::span(data).subspan(batch_rank + depth))};
  for (int64_t row = 0; row < std::ssize(slices.positions); ++row) {
    int64_t position = row / rows_per_batch;
    for (int64_t i = 0; i < depth; ++i) {
      const int64_t size = data[batch_rank + i];
      position = position * size + resolve_index(indices[row * depth + i], size);
    }
    slices.positions[row] = position;
  }
  return slices;
}

}  // namespace onnxhone
