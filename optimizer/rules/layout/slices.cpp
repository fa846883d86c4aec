// Slices in a row, and side by side.
#include <map>

#include "optimizer/lists.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/layout/parts.h"

namespace onnxhone {
namespace {

// Up to this many, each reader of a value may look at all the others.
constexpr size_t few_readers = 8;

// What a Slice says of one axis.
struct Bounds {
  int64_t start = 0, end = INT64_MAX, step = 1;
};

// For each axis of the input. Nothing unless the operands are constants.
std::optional<std::vector<Bounds>> bounds_of(const Node& slice) {
  const Query query(slice);
  const std::optional<Ints> starts = query.ints("starts");
  const std::optional<Ints> ends = query.ints("ends");
  if (!starts || !ends) return std::nullopt;
  const std::optional<Ints> axes = query.has("axes") ? query.ints("axes") : count_up(std::ssize(*starts));
  const std::optional<Ints> steps = query.has("steps") ? query.ints("steps") : Ints(starts->size(), 1);
  if (!axes || !steps) return std::nullopt;
  std::vector<Bounds> bounds(query.rank(0));
  for (size_t i = 0; i < axes->size(); ++i)
    bounds[resolve_axis((*axes)[i], query.rank(0))] = {starts->at(i), ends->at(i), steps->at(i)};
  return bounds;
}

const Value& sliced(Patch& patch, const Value& x, const std::map<int64_t, Bounds>& bounds) {
  Ints starts;
  Ints ends;
  Ints axes;
  Ints steps;
  for (const auto& [axis, along] : bounds) {
    starts.push_back(along.start);
    ends.push_back(along.end);
    axes.push_back(axis);
    steps.push_back(along.step);
  }
  Attributes parameters{{"starts", starts}, {"ends", ends}, {"axes", axes}};
  if (!all_are(steps, 1)) parameters.push_back({"steps", steps});
  return bounds.empty() ? x : patch.add(Op::Slice, {x}, std::move(parameters));
}

// On an axis of constant size.
std::optional<Bounds> composed(const SliceRange& inner, const SliceRange& outer) {
  if (outer.count == 0) return Bounds{0, 0};
  const Dim start = inner.start + outer.start * inner.step;
  const Dim step = outer.count == 1 ? 1 : inner.step * outer.step;
  const std::optional<Ints> known = to_constants(Dims{start, start + outer.count * step, step});
  if (!known) return std::nullopt;
  // An end before the front would count from the back.
  return Bounds{(*known)[0], (*known)[1] < 0 ? INT64_MIN : (*known)[1], (*known)[2]};
}

// On an axis of any size, where both starts count from the front, and both ends from the same side.
std::optional<Bounds> composed(const Bounds& inner, const Bounds& outer, const Dim& size) {
  if (inner.step != 1 || outer.step != 1 || inner.start < 0 || outer.start < 0) return std::nullopt;
  const int64_t start = checked_add(inner.start, outer.start);
  if (at_most(size, outer.end)) return Bounds{start, inner.end};
  if (outer.end < 0 && at_most(size, inner.end)) return Bounds{start, outer.end};
  if (outer.end < 0 && inner.end < 0) return Bounds{start, checked_add(inner.end, outer.end)};
  if (outer.end < 0 || inner.end < 0) return std::nullopt;
  return Bounds{start, std::min(inner.end, checked_add(inner.start, outer.end))};
}

Outcome merge_slices(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer_if(Op::Slice);
  if (!inner || !inner->input(0).shape()) return no_match;
  const std::span<const Use> uses = inner->output().uses();
  if (uses.size() > few_readers ||
      !std::ranges::all_of(uses, [](Use use) { return use.node->is(Op::Slice); }))
    return declined("the first Slice has other readers");
  const auto first = bounds_of(*inner);
  const auto second = bounds_of(outer);
  if (!first || !second) return declined("a bound is computed");

  const Dims& shape = *inner->input(0).shape();
  const std::vector<SliceRange> first_ranges = slice_ranges(Query(*inner));
  const std::vector<SliceRange> second_ranges = slice_ranges(Query(outer));
  std::map<int64_t, Bounds> merged;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const bool first_cuts = !first_ranges[axis].is_whole(shape[axis]);
    const bool second_cuts = !second_ranges[axis].is_whole(first_ranges[axis].count);
    if (first_cuts != second_cuts) merged[axis] = (first_cuts ? *first : *second)[axis];
    if (!first_cuts || !second_cuts) continue;
    const std::optional<Bounds> both = shape[axis].is_constant()
                                           ? composed(first_ranges[axis], second_ranges[axis])
                                           : composed((*first)[axis], (*second)[axis], shape[axis]);
    if (!both) return declined("the bounds depend on a symbolic size");
    merged[axis] = *both;
  }
  return patch.replace(outer, sliced(patch, inner->input(0), merged));
}

Outcome slices_to_split(const Node& slice, Patch& patch) {
  const Value& x = slice.input(0);
  if (x.uses().size() < 2 || !x.shape() || holds_sizes(x)) return no_match;
  const Part own = part_of(slice.output()).value();
  int64_t axis = 0;
  while (axis < *x.rank() && !own.is_stretch_of(axis)) ++axis;
  if (axis == *x.rank() || (own.ranges[axis].start != 0 && x.uses().size() > few_readers)) return no_match;

  // By their start and their end, so that the shortest comes first.
  std::map<Ints, const Node*> siblings;
  for (const auto& [reader, index] : x.uses()) {
    if (!reader->is(Op::Slice) || index != 0 || &reader->graph() != &slice.graph()) continue;
    const Part part = part_of(reader->output()).value();
    const std::optional<Ints> ends = to_constants(Dims{part.ranges[axis].start, part.ranges[axis].end});
    if (ends && part.is_stretch_of(axis) && ends->front() < ends->back()) siblings.emplace(*ends, reader);
  }
  std::vector<const Node*> tiles;
  Ints sizes;
  int64_t covered = 0;
  for (const auto& [ends, sibling] : siblings) {
    if (ends.front() != covered) continue;
    tiles.push_back(sibling);
    sizes.push_back(ends.back() - covered);
    covered = ends.back();
  }
  if (tiles.size() < 2) return no_match;
  if ((*x.shape())[axis] != covered) return declined("the Slices do not cover the axis");
  const Node& split = split_along(patch, x, axis, sizes);
  for (int i = 0; const Node* tile : tiles) patch.replace(*tile, split.output(i++));
  return matched;
}

Outcome split_to_slice(const Node& split, Patch& patch) {
  if (std::ranges::count_if(split.outputs(), &Value::is_used) != 1) return no_match;
  const Value& used = **std::ranges::find_if(split.outputs(), &Value::is_used);
  const std::optional<Part> part = part_of(used);
  if (!part) return no_match;
  const int64_t axis = resolve_axis(split.get<int64_t>("axis"), *part->whole->rank());
  const std::optional<Ints> ends = to_constants(Dims{part->ranges[axis].start, part->ranges[axis].end});
  if (!ends) return declined("the sizes are not constant");
  patch.absorb(split);
  return patch.replace(used, sliced(patch, *part->whole, {{axis, {ends->front(), ends->back()}}}));
}

}  // namespace

Rules slice_rules() {
  return {
      {"slices-to-split",
       "Slices of x that tile an axis -> Split(x)",
       {Op::Slice},
       slices_to_split,
       Stage::simplify,
       Accuracy::exact},
      {"merge-slices",
       "Slice(Slice(x)) -> Slice(x)",
       {Op::Slice},
       merge_slices,
       Stage::simplify,
       Accuracy::exact},
      {"split-to-slice",
       "Split(x), of which one result is read -> Slice(x)",
       {Op::Split},
       split_to_slice,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
