// The operators that write by index: Scatter, ScatterElements, ScatterND and TensorScatter.
#include <functional>

#include "ir/convert.h"
#include "kernels/movement/accumulate.h"
#include "kernels/movement/copy.h"
#include "kernels/movement/family.h"
#include "kernels/movement/indexing.h"
#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

// Nothing if an update replaces the element.
std::optional<Accumulation> reduction_of(const Node& node) {
  const std::string name = node.get<std::string>("reduction", "none");
  if (name == "none") return std::nullopt;
  if (name == "add") return Accumulation::add;
  if (name == "mul") return Accumulation::mul;
  if (name == "max") return Accumulation::max;
  if (name == "min") return Accumulation::min;
  fail("the reduction ", quote(name), " is none of none, add, mul, max and min");
}

// Result 0 as input 0, ready to be changed. A cache that nothing else reads is not copied.
Tensor& editable_data(KernelCall& call) {
  Tensor& y = call.output_in_place({0});
  const View whole = View::whole(y.shape());
  if (y.bytes().data() != call.input(0).bytes().data()) copy_view(call, call.input(0), whole, y, whole);
  return y;
}

// Where the slices of input 2 go, given the elements of input 1.
using Addressing = Slices (*)(const Node&, const Shape& data, const Shape& index_shape, const Ints& indices);

Slices by_element(const Node& node, const Shape& data, const Shape& index_shape, const Ints& indices) {
  return {element_positions(data, index_shape, indices, axis_of(node, std::ssize(data))), 1};
}

Slices by_coordinates(const Node& /*node*/, const Shape& data, const Shape& index_shape,
                      const Ints& indices) {
  return indexed_slices(data, index_shape, indices, 0);
}

template <Addressing address>
void scatter_kernel(KernelCall& call) {
  const Tensor& indices = call.input(1);
  const Tensor& updates = call.input(2);
  const Slices slices = address(call.node(), call.input(0).shape(), indices.shape(), to_ints(indices));
  if (const std::optional<Accumulation> reduction = reduction_of(call.node())) {
    accumulate_blocks(*reduction, updates, slices.positions, slices.size, editable_data(call));
  } else {
    scatter_blocks(updates, slices.positions, slices.size, editable_data(call));
  }
}

template <Addressing address>
std::optional<Dims> scattered_elements(const ShapeCall& call) {
  const Tensor* indices = call.constant(1);
  const std::optional<Dims> updates = call.elements(2);
  std::optional<Dims> data = call.elements(0);
  if (!indices || !updates || !data || reduction_of(call.node())) return std::nullopt;
  const Slices slices =
      address(call.node(), *call.type(0).static_shape(), indices->shape(), to_ints(*indices));
  for (auto update = updates->begin(); const int64_t position : slices.positions) {
    std::copy_n(update, slices.size, data->begin() + position * slices.size);
    update += slices.size;
  }
  return data;
}

void check_updates(const Dims& updates, const Dims& expected) {
  require(std::ranges::equal(updates, expected, std::not_fn(differ)), "the updates must have the shape ",
          expected, ", not ", updates);
}

void scatter_elements_shape(ShapeCall& call) {
  check_element_indices(call.shape(0), call.shape(1), axis_of(call.node(), call.rank(0)));
  check_updates(call.shape(2), call.shape(1));
  call.set_shape(0, call.shape(0));
}

void scatter_nd_shape(ShapeCall& call) {
  if (const std::optional<Dims> slices = slices_shape(call.shape(0), call.shape(1), 0))
    check_updates(call.shape(2), *slices);
  call.set_shape(0, call.shape(0));
}

void tensor_scatter_shape(ShapeCall& call) {
  const Dims& cache = call.shape(0);
  const int64_t axis = axis_of(call.node(), call.rank(0));
  require(axis != 0, "the axis must not be that of the batch");
  Dims update = cache;
  update[axis] = Dim::unknown();
  check_updates(call.shape(1), update);
  require(!below(cache[axis], call.shape(1)[axis]), "an update of ", call.shape(1)[axis],
          " positions does not fit a cache of ", cache[axis]);
  if (call.has_input(2)) {
    require(call.rank(2) == 1 && !differ(call.shape(2)[0], cache[0]), "a batch of ", cache[0],
            " cannot have write indices of the shape ", call.shape(2));
  }
  call.set_shape(0, cache);
}

void tensor_scatter_kernel(KernelCall& call) {
  const std::string& mode = call.node().get<std::string>("mode");
  require(mode == "linear" || mode == "circular", "the mode ", quote(mode),
          " is neither linear nor circular");
  const Tensor& update = call.input(1);
  Tensor& cache = editable_data(call);
  const int64_t axis = axis_of(call.node(), cache.rank());
  const int64_t capacity = cache.dim(axis);
  const int64_t length = update.dim(axis);
  const Ints starts = call.ints("write_indices").value_or(Ints(cache.dim(0), 0));
  for (int64_t batch = 0; batch < cache.dim(0); ++batch) {
    require(mode == "circular" || (starts[batch] >= 0 && starts[batch] <= capacity - length), "an update of ",
            length, " positions at ", starts[batch], " is out of range for a cache of ", capacity);
    const int64_t start = (starts[batch] % capacity + capacity) % capacity;
    const int64_t head = std::min(length, capacity - start);
    const View from = View::whole(update.shape()).sliced(0, batch, 1);
    const View to = View::whole(cache.shape()).sliced(0, batch, 1);
    copy_view(call, update, from.sliced(axis, 0, head), cache, to.sliced(axis, start, head));
    copy_view(call, update, from.sliced(axis, head, length - head), cache, to.sliced(axis, 0, length - head));
  }
}

}  // namespace

Operators scatter_operators() {
  constexpr Trait as_is = Trait::handles_half;
  return {
      {"Scatter", scatter_elements_shape, scatter_kernel<by_element>, as_is, scattered_elements<by_element>},
      {"ScatterElements", scatter_elements_shape, scatter_kernel<by_element>, as_is,
       scattered_elements<by_element>},
      {"ScatterND", scatter_nd_shape, scatter_kernel<by_coordinates>, as_is,
       scattered_elements<by_coordinates>},
      {"TensorScatter", tensor_scatter_shape, tensor_scatter_kernel, as_is},
  };
}

}  // namespace onnxhone
