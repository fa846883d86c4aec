#include "kernels/movement/split.h"

#include <numeric>

#include "kernels/movement/copy.h"
#include "kernels/movement/family.h"
#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

void concat_shape(ShapeCall& call) {
  std::optional<Dims> shape;
  Dim length = 0;
  for (int i = 0; i < call.input_count(); ++i) {
    if (!call.type(i).shape) {
      length = Dim::unknown();
      continue;
    }
    const Dims& part = call.shape(i);
    if (!shape) shape = part;
    require(part.size() == shape->size(), "the shapes ", *shape, " and ", part, " differ in rank");
    const int64_t seam = seam_axis(call.node(), call.rank(i));
    length = length + part[seam];
    for (int64_t axis = 0; axis < call.rank(i); ++axis) {
      if (axis == seam) continue;
      Dim& size = (*shape)[axis];
      size = unify(size, part[axis], "the shapes ", *shape, " and ", part, " may differ only on axis ", seam);
    }
  }
  if (shape) (*shape)[seam_axis(call.node(), std::ssize(*shape))] = length;
  call.set_shape(0, std::move(shape));
}

void concat_kernel(KernelCall& call) {
  std::vector<Tensor> parts;
  for (int i = 0; i < call.input_count(); ++i) parts.push_back(call.input(i));
  call.set_output(0, concatenated(call, parts, seam_axis(call.node(), parts[0].rank())));
}

Dims equal_sizes(const Dim& length, int64_t count) {
  const Dim size = floor_div(length, count);
  require(!differ(size * count, length), "an axis of size ", length, " has no ", count, " equal parts");
  return Dims(count, size);
}

// The last part takes what is left.
Dims nearly_equal_sizes(const Dim& length, int64_t count) {
  const Dim size = ceil_div(length, count);
  Dims sizes(count, size);
  sizes.back() = length - size * (count - 1);
  require(!below(sizes.back(), 0), "an axis of size ", length, " is too short for ", count - 1, " parts of ",
          size, " and one more");
  return sizes;
}

Dims given_sizes(Dims sizes, const Dim& length) {
  check_nonnegative(sizes, "the sizes");
  const auto sum = [&] { return std::accumulate(sizes.begin(), sizes.end(), Dim(0)); };
  // If one size alone is open, it is what the others leave.
  if (const auto open = std::ranges::find(sizes, false, &Dim::is_known); open != sizes.end()) {
    *open = 0;
    *open = length - sum();
    check_nonnegative(sizes, "the sizes");
  }
  require(!differ(sum(), length), "the sizes ", sizes, " do not add up to ", length);
  return sizes;
}

void split_shape(ShapeCall& call) {
  const int64_t axis = seam_axis(call.node(), call.rank(0));
  Dims shape = call.shape(0);
  for (int i = 0; const Dim& size : split_sizes(call)) {
    shape[axis] = size;
    call.set_shape(i++, shape);
  }
}

void split_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = seam_axis(call.node(), x.rank());
  int64_t start = 0;
  for (int i = 0; i < call.output_count(); ++i) {
    const int64_t size = call.output_shape(i)[axis];
    if (call.has_output(i)) call.set_output(i, sliced(call, x, axis, start, size));
    start += size;
  }
}

}  // namespace

// Only at opset 1 can the attribute be missing, and there the two operators differ.
int64_t seam_axis(const Node& node, int64_t rank) {
  return resolve_axis(node.get<int64_t>("axis", node.is(Op::Concat) ? 1 : 0), rank);
}

Dims split_sizes(const ShapeCall& call) {
  const Dim& length = call.shape(0)[seam_axis(call.node(), call.rank(0))];
  const int64_t count = call.node().output_count();
  if (const int64_t* stated = call.node().find<int64_t>("num_outputs")) {
    require(!call.has("split"), R"(it must not have both "split" and "num_outputs")");
    require(*stated == count, "it has ", count, " outputs, but \"num_outputs\" is ", *stated);
    return nearly_equal_sizes(length, count);
  }
  if (!call.has("split")) return equal_sizes(length, count);
  return given_sizes(listed(call, "split", count), length);
}

Operators split_operators() {
  return {
      {"Concat", concat_shape, concat_kernel, Trait::moves_all_inputs | Trait::any_rank},
      {"Split", split_shape, split_kernel, Trait::moves_first_input},
  };
}

}  // namespace onnxhone
