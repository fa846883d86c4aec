// The operators that read by index: Gather, GatherElements, GatherND and ReverseSequence.
#include "ir/convert.h"
#include "kernels/movement/copy.h"
#include "kernels/movement/family.h"
#include "kernels/movement/indexing.h"
#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

void gather_shape(ShapeCall& call) {
  Dims shape = call.shape(0);
  const auto next = shape.erase(shape.begin() + axis_of(call.node(), call.rank(0)));
  shape.insert(next, call.shape(1).begin(), call.shape(1).end());
  call.set_shape(0, std::move(shape));
}

void gather_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = axis_of(call.node(), x.rank());
  Ints positions = to_ints(call.input(1));
  for (int64_t& position : positions) position = resolve_index(position, x.shape()[axis]);
  call.set_output(0, gathered(call, x, axis, positions).reshaped(call.output_shape(0)));
}

void gather_elements_shape(ShapeCall& call) {
  check_element_indices(call.shape(0), call.shape(1), axis_of(call.node(), call.rank(0)));
  call.set_shape(0, call.shape(1));
}

void gather_elements_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Tensor& indices = call.input(1);
  const int64_t axis = axis_of(call.node(), x.rank());
  gather_blocks(call, x, element_positions(x.shape(), indices.shape(), to_ints(indices), axis), 1,
                call.output(0));
}

int64_t batch_rank(const Node& node) { return node.get<int64_t>("batch_dims", 0); }

void gather_nd_shape(ShapeCall& call) {
  call.set_shape(0, slices_shape(call.shape(0), call.shape(1), batch_rank(call.node())));
}

void gather_nd_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Tensor& indices = call.input(1);
  Tensor& y = call.output(0);
  const Slices slices = indexed_slices(x.shape(), indices.shape(), to_ints(indices), batch_rank(call.node()));
  gather_blocks(call, x, slices.positions, slices.size, y);
}

void reverse_sequence_shape(ShapeCall& call) {
  const int64_t batch = call.node().get<int64_t>("batch_axis");
  const int64_t time = call.node().get<int64_t>("time_axis");
  require(call.rank(0) >= 2, "the input must have rank 2 or more, not ", call.rank(0));
  require((batch == 0 && time == 1) || (batch == 1 && time == 0),
          "the axes of batch and time must be 0 and 1, in either order, not ", batch, " and ", time);
  require(call.rank(1) == 1 && !differ(call.shape(1)[0], call.shape(0)[batch]), "a batch of ",
          call.shape(0)[batch], " cannot have lengths of the shape ", call.shape(1));
  call.set_shape(0, call.shape(0));
}

void reverse_sequence_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const int64_t time_axis = call.node().get<int64_t>("time_axis");
  const Ints strides{x.dim(1), 1};
  const int64_t time_stride = strides[time_axis];
  Ints positions = count_up(x.dim(0) * x.dim(1));
  int64_t first = 0;
  for (const int64_t length : to_ints(call.input(1))) {
    require(length >= 0 && length <= x.dim(time_axis), "the length ", length, " is out of range for ",
            x.dim(time_axis), " time steps");
    for (int64_t time = 0; time < length; ++time)
      positions[first + time * time_stride] = first + (length - 1 - time) * time_stride;
    first += strides[1 - time_axis];
  }
  gather_blocks(call, x, positions, split_at(x.shape(), 1).inner, call.output(0));
}

}  // namespace

Operators gather_operators() {
  constexpr Trait moves = Trait::moves_first_input;
  return {
      {"Gather", gather_shape, gather_kernel, moves},
      {"GatherElements", gather_elements_shape, gather_elements_kernel, moves},
      {"GatherND", gather_nd_shape, gather_nd_kernel, moves},
      {"ReverseSequence", reverse_sequence_shape, reverse_sequence_kernel, moves},
  };
}

}  // namespace onnxhone
