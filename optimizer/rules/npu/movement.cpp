// Rules 19 to 23: nodes that only move elements become Slice, Reshape, Transpose and Flatten.
#include "ir/convert.h"
#include "kernels/movement/split.h"
#include "optimizer/lists.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/parts.h"
#include "optimizer/rules/layout/rearrangement.h"
#include "optimizer/rules/layout/reshaping.h"
#include "optimizer/rules/npu/family.h"

namespace onnxhone {
namespace {

constexpr Outcome unknown_rank = declined("the rank of the input is not known");
constexpr Outcome no_constant_shape =
    declined("no constant shape, with 0 and one -1, is right for all inputs that are not empty");

// Of a tensor of rank 1 or more.
Dims flattened(const Dims& shape) { return {shape.front(), product(std::span(shape).subspan(1))}; }

const Value& as_matrix(Patch& patch, const Value& x) { return patch.add(Op::Flatten, {x}, {{"axis", 1}}); }

// Whether the size is positive if no input of the model is empty. A count of detections is not.
bool is_positive_for_full_inputs(const Dim& size, const Model& model) {
  return below(0, size.substitute([&](const Dim& symbol) {
    const auto has_it = [&](const Value* input) {
      return input->shape() && std::ranges::count(*input->shape(), symbol) > 0;
    };
    // A symbol that is shown to be positive must not be raised once more.
    return !below(0, symbol) && std::ranges::any_of(model.graph->inputs(), has_it) ? symbol + 1 : symbol;
  }));
}

// A Reshape with 0 for the unknown sizes that keep their axis and -1 for one that moves, or null. It fails
// where a copied size is 0.
const Value* reshape_unless_empty(Patch& patch, const Value& x, const Dims& shape) {
  const Dims& from = *x.shape();
  Ints operand;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Dim& size = shape[axis];
    if (size == 0) return nullptr;
    const bool copies =
        axis < from.size() && from[axis] == size && is_positive_for_full_inputs(size, patch.model());
    operand.push_back(size.constant().value_or(copies ? 0 : -1));
  }
  return std::ranges::count(operand, -1) > 1 ? nullptr : &patch.add(Op::Reshape, {x}, {{"shape", operand}});
}

// A Reshape by a constant, or null. The Flatten of rule 23 is right for empty inputs too, so it goes before
// a Reshape that is not.
const Value* reshaped(Patch& patch, const Value& x, const Dims& shape) {
  if (x.type().shape == shape) return &x;
  if (const Value* result = reshape_by_constant(patch, x, shape)) return result;
  if (x.rank() >= 3 && shape == flattened(*x.shape())) return &as_matrix(patch, x);
  return reshape_unless_empty(patch, x, shape);
}

// A position from 0 to `length`, as a Slice counts it from the front or from the back.
std::optional<int64_t> slice_bound(const Dim& position, const Dim& length) {
  if (position.is_constant()) return position.constant();
  return position == length ? INT64_MAX : (position - length).constant();
}

Outcome split_to_slices(const Node& split, Patch& patch) {
  const Value& x = split.input(0);
  if (!x.shape()) return unknown_rank;
  const int64_t axis = seam_axis(split, *x.rank());
  const Dim& length = (*x.shape())[axis];
  Values parts(split.output_count());
  Dim position = 0;
  for (int i = 0; const Dim& size : split_sizes(Query(split))) {
    const std::optional<int64_t> start = slice_bound(position, length);
    position = position + size;
    const std::optional<int64_t> end = slice_bound(position, length);
    if (split.output(i).is_used()) {
      if (!start || !end) return declined("the sizes of the parts are not known");
      parts[i] = &slice_along(patch, x, axis, *start, *end);
    }
    ++i;
  }
  return patch.replace(split, parts);
}

// A Gather with constant indices, all in range, on an axis of constant size.
struct Lookup {
  const Value& x;
  int64_t axis, length;
  // Counted from the front.
  Ints indices;
  Shape index_shape;

  // The shape of x, with `sizes` in place of the axis.
  Dims shape_with(const Shape& sizes) const {
    Dims shape = *x.shape();
    shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
    return shape;
  }
};

int64_t axis_of(const Node& gather) {
  return resolve_axis(gather.get<int64_t>("axis"), gather.input(0).rank().value());
}

// Why the Gather is no Lookup. Empty if it is one.
std::string_view obstacle_to_lookup(const Node& gather) {
  const Tensor* indices = gather.input(1).constant();
  if (!indices) return "the indices are not constant";
  if (indices->size() == 0) return "there are no indices";
  if (!gather.input(0).shape()) return unknown_rank.reason;
  const std::optional<int64_t> length = (*gather.input(0).shape())[axis_of(gather)].constant();
  if (!length) return "the size of the axis is not known";
  const auto [least, greatest] = std::ranges::minmax(to_ints(*indices));
  return least < -*length || greatest >= *length ? "an index is out of range" : "";
}

Lookup lookup_of(const Node& gather) {
  const Value& x = gather.input(0);
  const Tensor& given = *gather.input(1).constant();
  const int64_t axis = axis_of(gather);
  const int64_t length = (*x.shape())[axis].constant().value();
  Ints indices = to_ints(given);
  for (int64_t& index : indices) index = resolve_axis(index, length);
  return {x, axis, length, std::move(indices), given.shape()};
}

Outcome gather_to_slice(const Node& gather, Patch& patch) {
  if (const std::string_view obstacle = obstacle_to_lookup(gather); !obstacle.empty())
    return declined(obstacle);
  const Lookup lookup = lookup_of(gather);
  const Ints& indices = lookup.indices;
  if (!are_consecutive(indices)) return declined("the indices do not count up by 1");
  const Value& part = std::ssize(indices) == lookup.length
                          ? lookup.x
                          : slice_along(patch, lookup.x, lookup.axis, indices.front(), indices.back() + 1);
  const Value* result = reshaped(patch, part, lookup.shape_with(lookup.index_shape));
  return result ? patch.replace(gather, *result) : no_constant_shape;
}

// The order of the axes in which the indices count 0, 1, 2, ..., if there is one.
std::optional<Ints> counting_order(const Lookup& lookup) {
  const Shape& shape = lookup.index_shape;
  const Ints strides = strides_of(shape);
  // The index rises most along the outermost axis of the count. An axis of size 1 may stand anywhere.
  const auto rise = [&](int64_t axis) { return shape[axis] == 1 ? 0 : lookup.indices[strides[axis]]; };
  Ints order = count_up(std::ssize(shape));
  std::ranges::stable_sort(order, std::greater(), rise);

  const Shape sizes = to_constants(transposed_shape(to_dims(shape), order)).value();
  Ints place(shape.size());
  for (int64_t count = 0; count < std::ssize(lookup.indices); ++count, next_index(place, sizes)) {
    int64_t offset = 0;
    for (size_t i = 0; i < order.size(); ++i) offset += place[i] * strides[order[i]];
    if (lookup.indices[offset] != count) return std::nullopt;
  }
  return order;
}

Outcome gather_to_transpose(const Node& gather, Patch& patch) {
  if (gather.input(1).rank() < 2 || !obstacle_to_lookup(gather).empty()) return no_match;
  const Lookup lookup = lookup_of(gather);
  if (are_consecutive(lookup.indices)) return no_match;
  const std::optional<Ints> order =
      std::ssize(lookup.indices) == lookup.length ? counting_order(lookup) : std::nullopt;
  if (!order)
    return declined("the indices neither count up by 1 nor are a transposed count of the whole axis");

  Ints to_count = count_up(*lookup.x.rank() - 1 + std::ssize(*order));
  for (size_t i = 0; i < order->size(); ++i) to_count[lookup.axis + i] = lookup.axis + (*order)[i];
  const Value* view =
      reshaped(patch, lookup.x, transposed_shape(lookup.shape_with(lookup.index_shape), to_count));
  if (!view) return no_constant_shape;
  return patch.replace(gather, patch.add(Op::Transpose, {view}, {{"perm", inverse_order(to_count)}}));
}

// Whether `to` is `from` after some axes of size 1.
bool only_adds_axes(const Dims& from, const Dims& to) {
  Dims padded = from;
  if (to.size() > from.size()) padded.insert(padded.begin(), to.size() - from.size(), 1);
  return padded == to;
}

Outcome unit_axes_to_reshape(const Node& node, Patch& patch) {
  const Value& x = node.input(0);
  const Dims* shape = node.output().shape();
  if (!x.shape()) return unknown_rank;
  if (!shape) return declined("the rank of the result is not known");
  if (node.is(Op::Expand) && !only_adds_axes(*x.shape(), *shape)) return declined("it may repeat elements");
  const Value* result = reshaped(patch, x, *shape);
  return result ? patch.replace(node, *result) : no_constant_shape;
}

// Any other Reshape is what the rules above aim at, so it is no near match.
Outcome reshape_to_flatten(const Node& reshape, Patch& patch) {
  const Value& x = reshape.input(0);
  if (x.rank() < 3 || reshape.output().rank() != 2) return no_match;
  const Dims& shape = *reshape.output().shape();
  const Dims flat = flattened(*x.shape());
  if (shape[0] != flat[0]) return declined("it makes a matrix, but may not keep axis 0");
  // The number of elements settles the second size, unless the first is 0.
  const std::optional<Dims> operand = Query(reshape).elements("shape");
  if (shape[1] != flat[1] && !below(0, flat[0]) && !(operand && operand->back() == -1))
    return declined("for an empty batch, its second size may not be the product of the other axes");
  return patch.replace(reshape, as_matrix(patch, x));
}

}  // namespace

Rules npu_movement_rules() {
  using enum Op;
  return {
      {"split-to-slices",
       "Split(x) -> Slice(x) for each result that is read",
       {Split},
       split_to_slices,
       stage_of_row(19),
       Accuracy::exact},
      {"gather-to-slice",
       "Gather(x, indices that count up by 1) -> Reshape(Slice(x)), or the part of it that is needed",
       {Gather},
       gather_to_slice,
       stage_of_row(20),
       Accuracy::exact},
      {"gather-to-transpose",
       "Gather(x, a transposed count of the whole axis) -> Transpose(Reshape(x))",
       {Gather},
       gather_to_transpose,
       stage_of_row(21),
       Accuracy::exact},
      {"unit-axes-to-reshape",
       "Squeeze, Unsqueeze, or an Expand that only adds axes of size 1 -> Reshape",
       {Squeeze, Unsqueeze, Expand},
       unit_axes_to_reshape,
       stage_of_row(22),
       Accuracy::exact},
      {"reshape-to-flatten",
       "Reshape from rank 3 or more to a matrix, keeping axis 0 -> Flatten",
       {Reshape},
       reshape_to_flatten,
       stage_of_row(23),
       Accuracy::exact},
  };
}

}  // namespace onnxhone
