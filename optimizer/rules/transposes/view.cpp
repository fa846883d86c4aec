#include "optimizer/rules/transposes/view.h"

#include <algorithm>

#include "kernels/movement/transpose.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/reshaping.h"

namespace onnxhone {
namespace {

std::optional<View> view_with_shape(const Dims& shape, const Dims& wanted) {
  const auto is_unit = [](const Dim& size) { return size == 1; };
  View view;
  auto next = shape.begin();
  for (const Dim& size : wanted) {
    if (is_unit(size)) {
      view.push_back(unit_axis);
      continue;
    }
    next = std::find_if_not(next, shape.end(), is_unit);
    if (next == shape.end() || *next != size) return std::nullopt;
    view.push_back(next++ - shape.begin());
  }
  return std::all_of(next, shape.end(), is_unit) ? std::optional(view) : std::nullopt;
}

// Adds or drops unit axes, in `x` and in its view, until they have this rank.
const Value& with_rank(Patch& patch, const Value* x, View& view, int64_t rank) {
  const int64_t missing = rank - std::ssize(view);
  if (missing == 0) return *x;
  if (missing > 0) {
    view.insert(view.begin(), missing, unit_axis);
    return patch.add(Op::Unsqueeze, {x}, {{"axes", count_up(missing)}});
  }
  Ints dropped;
  while (std::ssize(view) > rank) {
    const auto unit = std::ranges::find(view, unit_axis);
    dropped.push_back(unit - view.begin() + std::ssize(dropped));
    view.erase(unit);
  }
  return patch.add(Op::Squeeze, {x}, {{"axes", dropped}});
}

}  // namespace

bool is_order(const View& view, int64_t rank) {
  return std::ssize(view) == rank && std::ranges::count(view, unit_axis) == 0;
}

View composed(const View& first, const View& second) {
  View view;
  view.reserve(second.size());
  for (const int64_t axis : second) view.push_back(axis == unit_axis ? unit_axis : first.at(axis));
  return view;
}

View canonical(View view, const Dims& shape) {
  std::ranges::replace_if(
      view, [&](int64_t axis) { return axis != unit_axis && shape.at(axis).constant() == 1; }, unit_axis);
  return view;
}

Dims shape_in(const View& view, const Dims& shape) {
  Dims sizes;
  for (const int64_t axis : view) sizes.push_back(axis == unit_axis ? 1 : shape.at(axis));
  return sizes;
}

bool reorders(const View& from, const View& to) {
  auto next = from.begin();
  for (const int64_t axis : to) {
    if (axis == unit_axis) continue;
    next = std::find(next, from.end(), axis);
    if (next == from.end()) return true;
  }
  return false;
}

std::optional<View> view_made_by(const Node& node) {
  if (!(node.is(Op::Transpose) || node.is(Op::Reshape)) || !node.output().shape()) return std::nullopt;
  if (node.is(Op::Transpose)) return permutation(Query(node));
  return node.input(0).shape() ? view_with_shape(*node.input(0).shape(), *node.output().shape())
                               : std::nullopt;
}

const Value& change_view(Patch& patch, const Value& x, View from, const View& to, const Dims& shape) {
  if (from.size() != to.size() && !reorders(from, to)) {
    if (const Value* reshaped = reshape_by_constant(patch, x, shape_in(to, shape))) return *reshaped;
  }
  const Value& ranked = with_rank(patch, &x, from, std::ssize(to));
  if (from == to) return ranked;
  Order order;
  auto next_unit = from.begin();
  for (const int64_t axis : to) {
    const auto found = std::find(axis == unit_axis ? next_unit : from.begin(), from.end(), axis);
    if (axis == unit_axis) next_unit = found + 1;
    order.push_back(found - from.begin());
  }
  return patch.add(Op::Transpose, {ranked}, {{"perm", order}});
}

bool is_freely_moved(ElementType type) {
  return type == ElementType::undefined || type == ElementType::string || type == ElementType::boolean ||
         stored_bits(type) >= (is_float(type) ? 16 : 8);
}

}  // namespace onnxhone
