// Copies for kernels of any family. They take every element type, strings too, at any alignment, and use the
// run's threads where that pays. A returned tensor may share the elements of its source.
#pragma once

#include <span>

#include "kernels/kernel_call.h"

namespace onnxhone {

// A selection of a tensor's elements: that at `index` is number `offset + index · strides` of the tensor.
struct View {
  Shape shape;
  Ints strides;
  int64_t offset = 0;

  static View whole(const Shape& shape) { return {shape, strides_of(shape)}; }

  // The `count` positions start, start + step, ... of one axis. The step may be 0 or negative.
  View sliced(int64_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  // Axis i of the result is axis order[i] of this.
  View permuted(std::span<const int64_t> order) const;
  // Whether it reads one run of elements, in their order.
  bool is_contiguous() const;
};

// The views have one shape, and lie within their tensors. These may be one tensor, if no element is in both.
void copy_view(const KernelCall& call, const Tensor& source, const View& from, Tensor& target,
               const View& to);
// Sets the elements of the view to the single one of `value`.
void fill_view(const KernelCall& call, const Tensor& value, Tensor& target, const View& to);

// The elements of the view, in row-major order.
Tensor extracted(const KernelCall& call, const Tensor& source, const View& view);

// As the operators of these names, on arguments that have been checked. Axes count from the front.
Tensor transposed(const KernelCall& call, const Tensor& source, std::span<const int64_t> order);
Tensor expanded(const KernelCall& call, const Tensor& source, const Shape& shape);
Tensor sliced(const KernelCall& call, const Tensor& source, int64_t axis, int64_t start, int64_t count);
Tensor concatenated(const KernelCall& call, std::span<const Tensor> parts, int64_t axis);
// Each position lies in [0, size of the axis).
Tensor gathered(const KernelCall& call, const Tensor& source, int64_t axis,
                std::span<const int64_t> positions);

// A block is a run of `block_size` elements, and `positions` counts in blocks.
// Block i of `target` becomes block positions[i] of `source`. If `target` has room for that n times, both
// tensors are taken as n equal parts, and it is done in each.
void gather_blocks(const KernelCall& call, const Tensor& source, std::span<const int64_t> positions,
                   int64_t block_size, Tensor& target);
// Block positions[i] of `target` becomes block i of `source`. Of equal positions, the last wins.
void scatter_blocks(const Tensor& source, std::span<const int64_t> positions, int64_t block_size,
                    Tensor& target);

}  // namespace onnxhone
