// The two ways in which a Gather and its Scatter address a tensor. Their functions fail on a bad index.
#pragma once

#include "ir/dim.h"

namespace onnxhone {

// As in GatherElements: an index stands for its own position, with the coordinate on `axis` replaced.
void check_element_indices(const Dims& data, const Dims& indices, int64_t axis);
// The row-major position in `data` of each.
Ints element_positions(const Shape& data, const Shape& index_shape, Ints indices, int64_t axis);

// As in GatherND: a row of `indices` holds the coordinates of a slice, on the axes after the batch's.
// Gives the shape of all the slices. Nothing if the length of a row is not known.
std::optional<Dims> slices_shape(const Dims& data, const Dims& indices, int64_t batch_rank);

struct Slices {
  // Counted in slices.
  Ints positions;
  int64_t size;
};
Slices indexed_slices(const Shape& data, const Shape& index_shape, const Ints& indices, int64_t batch_rank);

}  // namespace onnxhone
