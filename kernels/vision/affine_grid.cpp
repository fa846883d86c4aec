#include "kernels/linear/matrix_product.h"
#include "kernels/movement/operands.h"
#include "kernels/vision/family.h"

namespace onnxhone {
namespace {

void affine_grid_shape(ShapeCall& call) {
  const Dims& theta = call.shape(0);
  require(theta.size() == 3, "theta must have rank 3, but has the shape ", theta);
  require(call.rank(1) == 1, "size must be a list, but has the shape ", call.shape(1));
  const std::optional<int64_t> length = unify(call.shape(1)[0], theta[1] + 2, "theta ", theta,
                                              " does not fit a size of ", call.shape(1)[0], " entries")
                                            .constant();
  if (!length) return;
  require(*length == 4 || *length == 5, "size must have 4 or 5 entries, not ", *length);
  const int64_t rank = *length - 2;
  unify(theta[2], rank + 1, "theta must have the shape [N,", rank, ",", rank + 1, "], not ", theta);

  Dims shape = listed(call, "size", *length);
  check_nonnegative(shape, "the sizes");
  shape[0] = unify(theta[0], shape[0], "theta ", theta, " and size ", shape, " differ in their batch");
  shape.erase(shape.begin() + 1);
  shape.emplace_back(rank);
  call.set_shape(0, std::move(shape));
}

// The place of an element in the range of -1 to 1. A single element whose corners are aligned lies at -1.
double normalized(int64_t index, int64_t size, bool align_corners) {
  return align_corners ? 2.0 * index / std::max<int64_t>(size - 1, 1) - 1 : (2.0 * index + 1) / size - 1;
}

// grid[n, point] = theta[n] * (x, y, [z,] 1)
void affine_grid(KernelCall& call) {
  const bool align_corners = call.node().flag("align_corners");
  Tensor& grid = call.output(0);
  const Shape shape(grid.shape().begin() + 1, grid.shape().end() - 1);
  Tensor points = call.temporary(grid.type(), {element_count(shape), std::ssize(shape) + 1});
  dispatch(floats, grid.type(), [&]<class T>() {
    T* out = points.writable<T>().data();
    Ints index(shape.size());
    do {
      for (size_t axis = shape.size(); axis-- > 0;)
        *out++ = normalized(index[axis], shape[axis], align_corners);
      *out++ = 1;
    } while (next_index(index, shape));
  });
  multiply_into(call, {.a = points, .b = call.input(0), .transpose_b = true}, grid);
}

}  // namespace

Operators affine_grid_operators() { return {{"AffineGrid", affine_grid_shape, affine_grid}}; }

}  // namespace onnxhone
