// Expand and Tile.
#include "kernels/movement/copy.h"
#include "kernels/movement/family.h"
#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

void expand_shape(ShapeCall& call) {
  const std::optional<Dims> target = call.elements("shape");
  if (!target) return;
  check_nonnegative(*target, "the sizes");
  call.set_shape(0, broadcast_shapes(call.shape(0), *target));
}

void expand_kernel(KernelCall& call) {
  call.set_output(0, expanded(call, call.input(0), call.output_shape(0)));
}

// Before opset 6, Tile repeats along one axis.
Dims repeats_of(const ShapeCall& call) {
  if (call.opset() >= 6) return listed(call, "repeats", call.rank(0));
  const std::optional<int64_t> axis = listed(call, "axis", 1)[0].constant();
  if (!axis) return unknown_sizes(call.rank(0));
  Dims repeats(call.rank(0), 1);
  repeats[resolve_axis(*axis, call.rank(0))] = listed(call, "tiles", 1)[0];
  return repeats;
}

void tile_shape(ShapeCall& call) {
  Dims shape = repeats_of(call);
  check_nonnegative(shape, "the repeats");
  std::ranges::transform(shape, call.shape(0), shape.begin(), std::multiplies());
  call.set_shape(0, std::move(shape));
}

// Tile(x[a,b], [r,s]) = Expand(x[1,a,1,b], [r,a,s,b])
void tile_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Shape shape = call.output_shape(0);
  Shape once;
  Shape repeated;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    once.insert(once.end(), {1, x.dim(axis)});
    repeated.insert(repeated.end(), {shape[axis] / x.dim(axis), x.dim(axis)});
  }
  call.set_output(0, expanded(call, x.reshaped(once), repeated).reshaped(shape));
}

}  // namespace

Operators repeat_operators() {
  return {
      {"Expand", expand_shape, expand_kernel, Trait::moves_first_input},
      {"Tile", tile_shape, tile_kernel, Trait::moves_first_input},
  };
}

}  // namespace onnxhone
