// Several nodes that move whole rows, as one Gather with constant indices.
#include "ir/convert.h"
#include "kernels/movement/split.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/layout/parts.h"
#include "optimizer/rules/layout/runs.h"

namespace onnxhone {
namespace {

Dim size_from(const Dims& shape, int64_t axis) { return product(std::span(shape).subspan(axis)); }

const Value& gathered(Patch& patch, const Value& x, int64_t axis, const Ints& indices, const Shape& shape) {
  const Tensor narrow = converted(Tensor::of(shape, indices), ElementType::int32);
  return patch.add(Op::Gather, {x, patch.constant(narrow)}, {{"axis", axis}});
}

// The positions along the axis that `value` takes from `x`, if it takes all of the other axes.
std::optional<Ints> positions_in(const Value& x, int64_t axis, const Value& value) {
  if (&value == &x) return count_up((*x.shape())[axis].constant().value());
  const std::optional<Part> part = part_of(value);
  if (!part || part->whole != &x || !part->takes_all_but(axis)) return std::nullopt;
  const auto& [start, end, step, count] = part->ranges[axis];
  if (!to_constants(Dims{start, step, count})) return std::nullopt;
  Ints positions = count_up(*count.constant());
  for (int64_t& position : positions) position = *start.constant() + position * *step.constant();
  return positions;
}

Outcome concat_to_gather(const Node& concat, Patch& patch) {
  // Padding by reflection or wrapping has the whole in the middle or at one end.
  const auto has_part = [&](int index) { return part_of(concat.input(index)); };
  const std::optional<Part> part = has_part(0) ? has_part(0) : has_part(concat.input_count() - 1);
  if (!part || holds_sizes(*part->whole) || !concat.output().shape()) return no_match;
  const Value& x = *part->whole;
  const int64_t axis = seam_axis(concat, *x.rank());
  const Dim& length = (*x.shape())[axis];
  if (!length.is_constant() || !at_most(max(length, (*concat.output().shape())[axis]), max_new_indices))
    return no_match;
  Ints indices;
  for (const Value* input : concat.inputs()) {
    const std::optional<Ints> positions = positions_in(x, axis, *input);
    if (!positions) return no_match;
    indices.insert(indices.end(), positions->begin(), positions->end());
  }
  if (!are_long_rows(size_from(*x.shape(), axis + 1), x.element_type()))
    return declined("a Gather of such short rows is slower");
  patch.require_fewer_nodes();
  return patch.replace(concat, gathered(patch, x, axis, indices, {std::ssize(indices)}));
}

Outcome repeat_to_gather(const Node& reshape, Patch& patch) {
  const Node* expand = reshape.input(0).producer_if(Op::Expand);
  const Node* unsqueeze = expand ? expand->input(0).producer() : nullptr;
  if (!unsqueeze || !is_reshaping(*unsqueeze)) return no_match;
  const Value& x = unsqueeze->input(0);
  const Dims* to = reshape.output().shape();
  if (!x.shape() || !to || to->size() != x.shape()->size()) return no_match;
  const int64_t axis = std::ranges::mismatch(*x.shape(), *to).in2 - to->begin();
  if (axis == std::ssize(*to) || !(*x.shape())[axis].is_constant()) return no_match;
  const std::optional<int64_t> times = exact_quotient((*to)[axis], (*x.shape())[axis]).value_or(0).constant();
  if (times < 2 || !at_most((*to)[axis], max_new_indices)) return no_match;

  Dims shape = *x.shape();
  shape[axis] = (*to)[axis];
  if (shape != *to) return no_match;
  shape = *x.shape();
  shape.insert(shape.begin() + axis + 1, 1);
  if (unsqueeze->output().type().shape != shape) return no_match;
  shape[axis + 1] = *times;
  if (expand->output().type().shape != shape) return no_match;
  if (!are_long_rows(size_from(*to, axis + 1), x.element_type()))
    return declined("a Gather of such short rows is slower");

  Ints indices = count_up((*to)[axis].constant().value());
  for (int64_t& index : indices) index /= *times;
  patch.absorb(*expand);
  return patch.replace(reshape, gathered(patch, x, axis, indices, {std::ssize(indices)}));
}

// In each group of `sources.size()` rows of `row` elements, row i of the result is row sources[i].
struct RowOrder {
  Dim row;
  Ints sources;

  Dim group() const { return row * std::ssize(sources); }
};

std::optional<RowOrder> row_order_of(const Rearrangement& order) {
  Dims factors = order.factors();
  const Ints& permutation = order.permutation();
  RowOrder rows{1};
  if (permutation.front() == 0) factors.front() = 1;
  if (permutation.back() == std::ssize(factors) - 1) std::swap(rows.row, factors.back());
  const std::optional<Ints> shape = to_constants(factors);
  if (!shape || element_count(*shape) > max_new_indices) return std::nullopt;

  const Ints strides = strides_of(*shape);
  const Ints result = to_constants(transposed_shape(factors, permutation)).value();
  Ints index(result.size());
  do {
    int64_t& source = rows.sources.emplace_back(0);
    for (size_t axis = 0; axis < index.size(); ++axis) source += index[axis] * strides[permutation[axis]];
  } while (next_index(index, result));
  return rows;
}

std::optional<RowOrder> row_order_of(const Node& gather) {
  const Dims* shape = gather.input(0).shape();
  const Tensor* indices = gather.input(1).constant();
  if (!shape || !indices || indices->size() == 0 || indices->size() > max_new_indices) return std::nullopt;
  const int64_t axis = resolve_axis(gather.get<int64_t>("axis"), std::ssize(*shape));
  if ((*shape)[axis] != indices->size()) return std::nullopt;
  RowOrder rows{size_from(*shape, axis + 1), to_ints(*indices)};
  for (int64_t& source : rows.sources) source = resolve_axis(source, indices->size());
  return rows;
}

// One Gather that does what `steps` do, from the last to the first, with the Reshape that it needs before.
const Value* as_one_gather(Patch& patch, const Value& x, const std::vector<RowOrder>& steps, const Dims& to) {
  const auto holds_groups = [&](int64_t axis) {
    return std::ranges::all_of(steps, [&](const RowOrder& step) {
      return exact_quotient(size_from(to, axis), step.group()).has_value();
    });
  };
  const auto divides_rows = [&](int64_t axis) {
    return std::ranges::all_of(steps, [&](const RowOrder& step) {
      return exact_quotient(step.row, size_from(to, axis)).has_value();
    });
  };
  // The indices take the place of the axes from `first` up to `last`.
  int64_t first = std::ssize(to);
  while (first >= 0 && !holds_groups(first)) --first;
  if (first < 0) return nullptr;
  int64_t last = first;
  while (last < std::ssize(to) && !divides_rows(last)) ++last;
  const Dim row = size_from(to, last);
  const std::optional<Shape> shape = to_constants(std::span(to).subspan(first, last - first));
  if (!shape || element_count(*shape) > max_new_indices || !are_long_rows(row, x.element_type()))
    return nullptr;

  Ints indices = count_up(element_count(*shape));
  for (const RowOrder& step : steps) {
    const std::optional<int64_t> height = exact_quotient(step.row, row).value_or(0).constant();
    if (height < 1) return nullptr;
    for (int64_t& index : indices) {
      const int64_t place = index / *height % std::ssize(step.sources);
      index += (step.sources[place] - place) * *height;
    }
  }
  Dims view = to;
  view.insert(view.erase(view.begin() + first, view.begin() + last), std::ssize(indices));
  const Value* rows = in_shape(patch, x, view);
  return rows ? &gathered(patch, *rows, first, indices, *shape) : nullptr;
}

Outcome merge_row_orders(const Node& last, Patch& patch) {
  std::vector<RowOrder> steps;
  const Value* x = &last.output();
  bool has_gather = false;
  size_t length = 0;
  for (; length < longest_run && x->producer() && (length == 0 || x->sole_reader()); ++length) {
    const Node& node = *x->producer();
    const std::optional<Rearrangement> order = rearrangement_of(node);
    if (&node.graph() != &last.graph() || (!order && !node.is(Op::Gather))) break;
    if (!order || !order->is_identity()) {
      const std::optional<RowOrder> step = order ? row_order_of(*order) : row_order_of(node);
      if (!step) break;
      steps.push_back(*step);
    }
    has_gather = has_gather || !order;
    x = &node.input(0);
  }
  // Other runs of Reshape and Transpose stay, since runtimes know the heads of attention by them.
  const bool is_shuffle = have_same_shape(*x, last.output()) && length >= 3;
  if (length < 2 || steps.empty() || !(has_gather || is_shuffle) || !last.output().shape()) return no_match;
  const Value* result = as_one_gather(patch, *x, steps, *last.output().shape());
  if (!result) return declined("the rows are too short or too many");
  patch.require_fewer_nodes();
  return patch.replace(last, *result);
}

}  // namespace

Rules lookup_rules() {
  using enum Op;
  return {
      {"concat-to-gather",
       "Concat(parts of one axis of x), as in a roll -> Gather(x, constant)",
       {Concat},
       concat_to_gather,
       Stage::move,
       Accuracy::exact},
      {"repeat-to-gather",
       "Reshape(Expand(Unsqueeze(x))), which repeats each row -> Gather(x, constant)",
       {Reshape, Flatten},
       repeat_to_gather,
       Stage::move,
       Accuracy::exact},
      {"merge-row-orders",
       "a channel shuffle, or a run of Reshape, Transpose and Gathers that reorder rows -> Gather(x, "
       "constant)",
       {Reshape, Flatten, Transpose, Gather},
       merge_row_orders,
       Stage::move,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
