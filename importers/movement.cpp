#include "importers/movement.h"

#include <algorithm>

namespace onnxhone::importers {
namespace {

// -1 - index is the same place, counted from the other end.
Size mirrored(Term near, const Size& index) {
  if (const std::optional<int64_t> known = index.known()) return ~*known;
  return near.ints({-1}) - index.term;
}

}  // namespace

std::optional<int64_t> Size::known() const {
  if (!term) return number;
  const std::optional<Ints> values = term.known_ints();
  return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
}

Ints axes_from(Term x, int64_t first) {
  const Ints axes = count_up(x.rank());
  return {axes.begin() + resolve_axis(first, x.rank()), axes.end()};
}

Term size_of(Term x, int64_t axis) {
  if (const std::optional<int64_t> size = x.dim(axis).constant()) return x.ints({*size});
  return emit(Op::Gather, {shape_of(x), x.ints({resolve_axis(axis, x.rank())})});
}

Term shape_of(Term x) { return emit(Op::Shape, {x}); }

Term list_of(Term near, const Sizes& sizes) {
  Terms parts;
  Ints run;
  for (const Size& size : sizes) {
    if (const std::optional<int64_t> known = size.known()) {
      run.push_back(*known);
      continue;
    }
    if (!run.empty()) parts.push_back(near.ints(std::exchange(run, {})));
    parts.push_back(size.term);
  }
  if (!run.empty() || parts.empty()) parts.push_back(near.ints(run));
  return concat(parts, 0);
}

Term count_to(Term count) { return emit(Op::Range, {count.like(0), squeeze(count, {0}), count.like(1)}); }

Term reshape(Term x, const Sizes& sizes) { return emit(Op::Reshape, {x, list_of(x, sizes)}); }

Term merge_axes(Term x, int64_t first, int64_t last) {
  first = resolve_axis(first, x.rank());
  last = resolve_axis(last, x.rank());
  require(first <= last, "the axes ", first, " to ", last, " are in the wrong order");
  if (first == last) return x;
  if (first == 1 && last == x.rank() - 1) return emit(Op::Flatten, {x});
  Sizes sizes(first, 0);
  sizes.emplace_back(product(std::span(x.dims()).subspan(first, last - first + 1)).constant().value_or(-1));
  for (int64_t axis = last + 1; axis < x.rank(); ++axis) sizes.emplace_back(size_of(x, axis));
  return reshape(x, sizes);
}

Term squeeze(Term x, const Ints& axes) { return axes.empty() ? x : emit(Op::Squeeze, {x}, {{"axes", axes}}); }

Term unsqueeze(Term x, const Ints& axes) {
  return axes.empty() ? x : emit(Op::Unsqueeze, {x}, {{"axes", axes}});
}

Term aligned(Term operand, Term x, int64_t axis) {
  if (operand.rank() == 0) return operand;
  const int64_t rank = x.rank() - resolve_axis(axis, x.rank());
  require(operand.rank() <= rank, operand.value().type(), " does not fit ", x.value().type(), " from axis ",
          axis);
  const Ints axes = count_up(rank);
  return unsqueeze(operand, {axes.begin() + operand.rank(), axes.end()});
}

Term expand(Term x, const Sizes& sizes) { return emit(Op::Expand, {x, list_of(x, sizes)}); }

Term transpose(Term x, const Ints& order) {
  if (order == count_up(x.rank())) return x;
  return emit(Op::Transpose, {x}, {{"perm", resolve_axes(order, x.rank())}});
}

Term swap_axes(Term x, int64_t a, int64_t b) {
  Ints order = count_up(x.rank());
  std::swap(order[resolve_axis(a, x.rank())], order[resolve_axis(b, x.rank())]);
  return transpose(x, order);
}

Term move_axis(Term x, int64_t from, int64_t to) {
  from = resolve_axis(from, x.rank());
  to = resolve_axis(to, x.rank());
  Ints order = count_up(x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(x, order);
}

Term concat(const Terms& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : emit(Op::Concat, parts, {{"axis", axis}});
}

Term slice(Term x, int64_t axis, const Size& start, const Size& end) {
  return slice(x, {{axis, start, end}});
}

// ONNX clamps a backward start to the first element, where Python leaves nothing. So those axes are reversed
// whole, and then walked forwards.
Term slice(Term x, const std::vector<Stretch>& stretches) {
  Ints reversed, axes, steps;
  Sizes starts, ends;
  for (const auto& [axis, start, end, step] : stretches) {
    require(step != 0 && step != INT64_MIN, "a stride of ", step, " is not valid");
    if (step < 0) reversed.push_back(axis);
    const auto forward = [&](const Size& index) { return step < 0 ? mirrored(x, index) : index; };
    if (!start && !end && std::abs(step) == 1) continue;
    axes.push_back(axis);
    steps.push_back(std::abs(step));
    starts.push_back(start ? forward(*start) : 0);
    ends.push_back(end ? forward(*end) : to_the_end);
  }
  if (!reversed.empty()) {
    const auto all = [&](int64_t number) { return x.ints(Ints(reversed.size(), number)); };
    x = emit(Op::Slice, {x, all(-1), all(INT64_MIN), x.ints(reversed), all(-1)});
  }
  if (axes.empty()) return x;
  const bool has_steps = std::ranges::max(steps) > 1;
  return emit(Op::Slice,
              {x, list_of(x, starts), list_of(x, ends), x.ints(axes), has_steps ? x.ints(steps) : Term()});
}

Terms split_evenly(Term x, int64_t axis, int64_t count) {
  require(count > 0, "it must have an output");
  require(x.dim(axis).constant().value_or(0) % count == 0, "a size of ", x.dim(axis), " does not split into ",
          count, " equal parts");
  Attributes parameters{{"axis", axis}};
  if (x.opset() >= 18) parameters.push_back({"num_outputs", count});
  return emit_many(Op::Split, {x}, std::move(parameters), count);
}

Terms split(Term x, int64_t axis, const Ints& sizes) {
  require(!sizes.empty() && std::ranges::min(sizes) >= -1 && std::ranges::count(sizes, -1) <= 1, "the sizes ",
          sizes, " of its parts are not valid");
  const auto rest = std::ranges::find(sizes, -1);
  if (rest == sizes.end())
    return emit_many(Op::Split, {x}, {{"axis", axis}, {"split", sizes}}, std::ssize(sizes));
  int64_t given = 1;
  for (const int64_t size : sizes) given = checked_add(given, size);
  if (const std::optional<int64_t> whole = x.dim(axis).constant()) {
    require(given <= *whole, "its parts have ", given, " elements, but the axis has ", *whole);
    Ints all = sizes;
    all[rest - sizes.begin()] = *whole - given;
    return split(x, axis, all);
  }
  // After the part that takes the rest, the bounds count from the back.
  Terms parts;
  int64_t start = 0;
  bool is_past_rest = false;
  for (const int64_t size : sizes) {
    const int64_t end = size < 0 ? start - given : start + size;
    const auto bound = [&](int64_t index) { return is_past_rest && index == 0 ? to_the_end : index; };
    const int64_t from = bound(start);
    is_past_rest = is_past_rest || size < 0;
    parts.push_back(slice(x, axis, from, bound(end)));
    start = end;
  }
  return parts;
}

Term pad(Term x, const Ints& pads, Term fill, const std::string& mode) {
  require(std::ssize(pads) == 2 * x.rank(), "it has ", pads.size(), " pads for ", x.value().type());
  if (std::ranges::count(pads, 0) == std::ssize(pads)) return x;
  return emit(Op::Pad, {x, x.ints(pads), fill}, {{"mode", mode}});
}

Term pad_spatial(Term x, const Ints& pads, Term fill) {
  Ints all = pads;
  all.insert(all.begin() + std::ssize(pads) / 2, 2, 0);
  all.insert(all.begin(), 2, 0);
  return pad(x, all, fill);
}

Ints pads_from_pairs(const Ints& pairs) {
  Ints pads;
  for (const size_t side : {0, 1}) {
    for (size_t i = side; i < pairs.size(); i += 2) pads.push_back(pairs[i]);
  }
  return pads;
}

}  // namespace onnxhone::importers
