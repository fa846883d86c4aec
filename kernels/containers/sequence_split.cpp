// From a tensor to a sequence and back: SplitToSequence and ConcatFromSequence.
#include <numeric>

#include "ir/convert.h"
#include "kernels/containers/contents.h"
#include "kernels/containers/family.h"
#include "kernels/movement/copy.h"
#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

// An empty tensor may have an axis of any length, and each part takes memory all the same.
constexpr int64_t max_parts = 1 << 20;

// The specification ignores "keepdims" beside a split. But onnxruntime obeys it beside the scalar 1, and
// PyTorch's export of unbind relies on that, so we do too. Nothing if the split is not known well enough.
std::optional<bool> drops_axis(const Node& node, const Tensor* split) {
  if (node.flag("keepdims")) return false;
  if (!node.has_input(1)) return true;
  return split ? std::optional(split->rank() == 0 && to_int(*split) == 1) : std::nullopt;
}

void check_split(const Type& split) {
  require(may_hold_indices(split) && (!split.shape || split.shape->size() <= 1),
          R"("split" must be a scalar or a list of int32 or int64, not )", split);
}

void check_chunk(const Dim& chunk) {
  require(!at_most(chunk, 0), "the size of the parts must be positive, not ", chunk);
}

void check_sizes(const Dims& sizes, const Dim& length) {
  check_nonnegative(sizes, "the sizes");
  require(!differ(std::accumulate(sizes.begin(), sizes.end(), Dim(0)), length), "the sizes ", sizes,
          " do not add up to ", length);
}

// The size along the axis that all parts have, if there is one.
Dim common_part_size(const ShapeCall& call, const Dim& length) {
  if (!call.has_input(1)) return 1;
  const std::optional<Dims> sizes = call.elements(1);
  if (!sizes) return Dim::unknown();
  if (call.rank(1) == 0) {
    const Dim& chunk = sizes->front();
    check_chunk(chunk);
    if (at_most(length, chunk)) return length;
    return floor_div(length, chunk) * chunk == length ? chunk : Dim::unknown();
  }
  check_sizes(*sizes, length);
  const bool equal = !sizes->empty() && std::ranges::count(*sizes, sizes->front()) == std::ssize(*sizes);
  return equal ? sizes->front() : Dim::unknown();
}

void split_shape(ShapeCall& call) {
  if (call.has_input(1)) check_split(call.type(1));
  Type part = Type::tensor(call.element_type(0), call.type(0).shape);
  if (part.shape) {
    const auto size = part.shape->begin() + axis_of(call.node(), call.rank(0));
    *size = common_part_size(call, *size);
    const std::optional<bool> drops = drops_axis(call.node(), call.has_input(1) ? call.constant(1) : nullptr);
    if (drops == true) part.shape->erase(size);
    if (!drops && (!call.type(1).shape || call.rank(1) == 0)) part.shape.reset();
  }
  call.set_type(0, Type::sequence(std::move(part)));
}

// The last one takes what is left.
Ints chunk_sizes(int64_t length, int64_t chunk) {
  check_chunk(chunk);
  const int64_t count = ceil_div(length, chunk);
  if (count > max_parts) unsupported(count, " parts would pass the limit of ", max_parts);
  Ints sizes(count, chunk);
  if (length % chunk != 0) sizes.back() = length % chunk;
  return sizes;
}

Ints part_sizes(const KernelCall& call, int64_t length) {
  if (!call.has_input(1)) return chunk_sizes(length, 1);
  const Tensor& split = call.input(1);
  check_split(type_of(split));
  if (split.rank() == 0) return chunk_sizes(length, to_int(split));
  Ints sizes = to_ints(split);
  check_sizes(to_dims(sizes), length);
  return sizes;
}

void split_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = axis_of(call.node(), x.rank());
  const bool drops = drops_axis(call.node(), call.has_input(1) ? &call.input(1) : nullptr).value();
  Shape without_axis = x.shape();
  without_axis.erase(without_axis.begin() + axis);
  Sequence parts{x.type()};
  for (int64_t start = 0; const int64_t size : part_sizes(call, x.dim(axis))) {
    const Tensor part = sliced(call, x, axis, start, size);
    parts.items.emplace_back(drops ? part.reshaped(without_axis) : part);
    start += size;
  }
  call.set_output(0, std::move(parts));
}

// The axis of the result along which items of this rank are joined.
int64_t joining_axis(const Node& node, int64_t rank) { return axis_of(node, rank + node.flag("new_axis")); }

void concat_shape(ShapeCall& call) {
  Type whole = tensors_of(call.type(0));
  if (whole.shape) {
    const int64_t axis = joining_axis(call.node(), std::ssize(*whole.shape));
    if (call.node().flag("new_axis")) whole.shape->insert(whole.shape->begin() + axis, 1);
    (*whole.shape)[axis] = Dim::unknown();
  }
  call.set_type(0, std::move(whole));
}

bool match_off_axis(Shape a, const Shape& b, int64_t axis) {
  if (a.size() == b.size()) a[axis] = b[axis];
  return a == b;
}

void concat_kernel(KernelCall& call) {
  const std::vector<Datum>& items = call.datum(0).sequence().items;
  require(!items.empty(), "the sequence is empty");
  const Tensor& first = items.front().tensor();
  const int64_t axis = joining_axis(call.node(), first.rank());
  const bool stacks = call.node().flag("new_axis");
  std::vector<Tensor> parts;
  for (const Datum& item : items) {
    const Tensor& part = item.tensor();
    Shape shape = part.shape();
    const bool fits = stacks ? shape == first.shape() : match_off_axis(shape, first.shape(), axis);
    require(fits && part.type() == first.type(), "the items ", first, " and ", part, " cannot be joined on ",
            stacks ? "a new axis " : "axis ", axis);
    if (stacks) shape.insert(shape.begin() + axis, 1);
    parts.push_back(part.reshaped(std::move(shape)));
  }
  call.set_output(0, concatenated(call, parts, axis));
}

}  // namespace

Operators sequence_split_operators() {
  return {
      {"SplitToSequence", split_shape, split_kernel, Trait::self_typed},
      {"ConcatFromSequence", concat_shape, concat_kernel, Trait::self_typed},
  };
}

}  // namespace onnxhone
