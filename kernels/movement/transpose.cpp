// Transpose, and the two operators that are one between Reshapes: DepthToSpace and SpaceToDepth.
#include "kernels/movement/transpose.h"

#include "kernels/movement/copy.h"
#include "kernels/movement/family.h"

namespace onnxhone {
namespace {

Ints permutation_for(const Node& node, int64_t rank) {
  if (const Ints* given = node.find<Ints>("perm")) {
    require(std::ssize(*given) == rank, "the permutation ", *given, " does not fit rank ", rank);
    return resolve_axes(*given, rank);
  }
  Ints order = count_up(rank);
  std::ranges::reverse(order);
  return order;
}

void transpose_shape(ShapeCall& call) {
  if (!call.type(0).shape && !call.has("perm")) return;
  Dims shape;
  for (const int64_t axis : permutation(call))
    shape.push_back(call.type(0).shape ? call.shape(0)[axis] : Dim::unknown());
  call.set_shape(0, std::move(shape));
}

void transpose_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  call.set_output(0, transposed(call, x, permutation_for(call.node(), x.rank())));
}

int64_t block_size(const ShapeCall& call) {
  require(call.rank(0) == 4, "the input must have rank 4, not ", call.rank(0));
  const int64_t block = call.node().get<int64_t>("blocksize");
  require(block > 0, "the block size must be positive, not ", block);
  return block;
}

Dim divided(const Dim& size, const Dim& divisor, std::string_view what) {
  const Dim quotient = floor_div(size, divisor);
  require(!differ(quotient * divisor, size), what, ", ", size, ", is not a multiple of ", divisor);
  return quotient;
}

// Whether the channel axis is read as [row, column, depth] rather than as [depth, row, column].
bool has_depth_last(const Node& node) {
  const std::string mode = node.get<std::string>("mode", "DCR");
  require(mode == "DCR" || mode == "CRD", "the mode ", quote(mode), " is neither DCR nor CRD");
  return mode == "DCR";
}

void transpose_as(KernelCall& call, const Shape& shape, const Ints& order) {
  call.set_output(0, transposed(call, call.input(0).reshaped(shape), order).reshaped(call.output_shape(0)));
}

void depth_to_space_shape(ShapeCall& call) {
  const Dim block = block_size(call);
  const Dims& x = call.shape(0);
  call.set_shape(0, Dims{x[0], divided(x[1], block * block, "the depth"), x[2] * block, x[3] * block});
}

void depth_to_space_kernel(KernelCall& call) {
  const Shape& x = call.input(0).shape();
  const int64_t block = call.node().get<int64_t>("blocksize");
  const int64_t depth = x[1] / (block * block);
  if (has_depth_last(call.node())) {
    transpose_as(call, {x[0], block, block, depth, x[2], x[3]}, {0, 3, 4, 1, 5, 2});
  } else {
    transpose_as(call, {x[0], depth, block, block, x[2], x[3]}, {0, 1, 4, 2, 5, 3});
  }
}

void space_to_depth_shape(ShapeCall& call) {
  const Dim block = block_size(call);
  const Dims& x = call.shape(0);
  call.set_shape(0, Dims{x[0], x[1] * block * block, divided(x[2], block, "the height"),
                         divided(x[3], block, "the width")});
}

void space_to_depth_kernel(KernelCall& call) {
  const Shape& x = call.input(0).shape();
  const int64_t block = call.node().get<int64_t>("blocksize");
  transpose_as(call, {x[0], x[1], x[2] / block, block, x[3] / block, block}, {0, 3, 5, 1, 2, 4});
}

}  // namespace

Ints permutation(const ShapeCall& call) {
  const Ints* given = call.node().find<Ints>("perm");
  return permutation_for(call.node(), given && !call.type(0).shape ? std::ssize(*given) : call.rank(0));
}

Operators transpose_operators() {
  return {
      {"Transpose", transpose_shape, transpose_kernel, Trait::moves_first_input | Trait::any_rank},
      {"DepthToSpace", depth_to_space_shape, depth_to_space_kernel, Trait::moves_first_input},
      {"SpaceToDepth", space_to_depth_shape, space_to_depth_kernel, Trait::moves_first_input},
  };
}

}  // namespace onnxhone
