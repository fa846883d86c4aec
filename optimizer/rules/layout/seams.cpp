// Parts of a tensor that are each rearranged alike: one rearrangement of the whole does for all.
//
//   Split(x) -> Reshape, Transpose of each result     becomes  Split(Transpose(Reshape(x)))
//   Concat(Reshape, Transpose of each input)          becomes  Transpose(Reshape(Concat(inputs)))
//
// Parts of unequal size are taken as multiples of one unit.
#include <numeric>

#include "ir/convert.h"
#include "kernels/movement/split.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/layout/parts.h"
#include "optimizer/rules/layout/runs.h"

namespace onnxhone {
namespace {

// Tensors of one shape that lie side by side along an axis.
struct Units {
  Dims shape;
  int64_t axis;

  Dims shape_of(int64_t count) const {
    Dims joined = shape;
    joined[axis] = joined[axis] * count;
    return joined;
  }
  // From one unit after another to their Concat.
  Rearrangement joining(int64_t count) const {
    const std::span<const Dim> sizes = shape;
    return {{count, product(sizes.first(axis)), product(sizes.subspan(axis))}, {1, 0, 2}};
  }
};

struct Partition {
  Units units;
  // How many of them each part holds.
  Ints counts;

  int64_t total() const { return std::accumulate(counts.begin(), counts.end(), int64_t{0}, checked_add); }
};

// Nothing unless the shapes agree on the other axes, and on this one are equal or constant.
std::optional<Partition> partition_of(const std::vector<Dims>& shapes, int64_t axis) {
  Partition partition{{shapes.front(), axis}};
  Dim& unit = partition.units.shape[axis];
  for (const Dims& shape : shapes) {
    if (shape.size() != shapes.front().size()) return std::nullopt;
    if (unit.is_constant() && shape[axis].is_constant())
      unit = std::gcd(*unit.constant(), *shape[axis].constant());
  }
  for (const Dims& shape : shapes) {
    const std::optional<int64_t> count = exact_quotient(shape[axis], unit).value_or(0).constant();
    if (count < 1 || partition.units.shape_of(*count) != shape) return std::nullopt;
    partition.counts.push_back(*count);
  }
  return partition;
}

std::optional<Rearrangement> in_turn(const Rearrangement& a, const Rearrangement& b, const Rearrangement& c) {
  const std::optional<Rearrangement> first_two = a.then(b);
  return first_two ? first_two->then(c) : std::nullopt;
}

// What happens to each unit.
struct UnitChange {
  Units from, to;
  Rearrangement order;

  std::optional<Rearrangement> on(int64_t count) const {
    return in_turn(from.joining(count).inverse(), order.repeated(count), to.joining(count));
  }
};

// The change by which `run` takes `count` units to as many along `axis` of its result, if it does.
std::optional<UnitChange> change_by(const Run& run, const Units& from, int64_t count, int64_t axis) {
  Units to{*run.result->shape(), axis};
  const std::optional<Dim> size = exact_quotient(to.shape[axis], count);
  if (!size) return std::nullopt;
  to.shape[axis] = *size;
  const auto on_all = in_turn(from.joining(count), run.order, to.joining(count).inverse());
  const auto order = on_all ? on_all->within_each_of(count) : std::nullopt;
  return order ? std::optional(UnitChange{from, to, *order}) : std::nullopt;
}

// A tensor that is cut up, with the runs that lead to it and those that follow each part.
struct Fan {
  std::vector<Run> heads, tails;
  Partition partition;
  // The nodes that cut.
  int cutters;
};

// A route to the Split, and one from each of its results.
struct Plan {
  const Value* source = nullptr;
  Route head;
  Units units;
  std::vector<Route> tails;
  int64_t saved_nodes = 0;
};

void improve(Plan& best, const Fan& fan, const UnitChange& change, int opset) {
  const ElementType type = fan.heads.front().result->element_type();
  const int64_t total = fan.partition.total();
  const std::optional<Rearrangement> whole = change.on(total);
  if (!whole || !change.to.shape[change.to.axis].is_constant()) return;
  std::vector<Route> tails;
  int64_t saved_nodes = fan.cutters - 1;
  // In units.
  int64_t copied_before = 0;
  int64_t copied_after = 0;
  for (size_t i = 0; const Run& tail : fan.tails) {
    const int64_t count = fan.partition.counts[i++];
    const std::optional<Rearrangement> done = change.on(count);
    const std::optional<Rearrangement> rest = done ? done->inverse().then(tail.order) : std::nullopt;
    const auto route =
        rest ? shortest_route(change.to.shape_of(count), *rest, *tail.result->shape(), type, opset)
             : std::nullopt;
    if (!route) return;
    tails.push_back(*route);
    saved_nodes += tail.nodes - std::ssize(*route);
    copied_before += count * tail.copies;
    copied_after += rest->is_identity() ? 0 : count;
  }
  for (const Run& head : fan.heads) {
    const std::optional<Rearrangement> order = head.order.then(*whole);
    const auto route =
        order ? shortest_route(*head.source->shape(), *order, change.to.shape_of(total), type, opset)
              : std::nullopt;
    if (!route) continue;
    // A third more lets a key be transposed again after the heads of query, key and value are parted.
    const int64_t allowed = (copied_before + total * head.copies) * 4 / 3;
    const int64_t saved = saved_nodes + head.nodes - std::ssize(*route);
    if (saved > best.saved_nodes && copied_after + (order->is_identity() ? 0 : total) <= allowed)
      best = {head.source, *route, change.to, tails, saved};
  }
}

// `parts` are the results of `cutters` nodes. They have the shapes `shapes` but for axes of size 1.
Outcome split_last(Patch& patch, const Value& x, int64_t axis, const Values& parts,
                   const std::vector<Dims>& shapes, int cutters) {
  const std::optional<Partition> partition = partition_of(shapes, axis);
  if (!partition || holds_sizes(x)) return no_match;
  Fan fan{runs_into(x), {}, *partition, cutters};
  if (std::ssize(x.uses()) > cutters || &x.graph() != &parts.front()->graph()) fan.heads.resize(1);
  for (const Value* part : parts) {
    if (!part->is_used() || !part->shape()) return no_match;
    fan.tails.push_back(run_from(*part));
  }

  // One of the first few parts shows what should happen to all.
  constexpr size_t few_parts = 4;
  Plan best;
  for (size_t i = 0; i < std::min(parts.size(), few_parts); ++i) {
    for (int64_t new_axis = 0; new_axis < fan.tails[i].result->rank(); ++new_axis) {
      if (const auto change = change_by(fan.tails[i], partition->units, partition->counts[i], new_axis))
        improve(best, fan, *change, patch.opset());
    }
  }
  if (!best.source) return no_match;

  Ints sizes = partition->counts;
  for (int64_t& size : sizes) size *= best.units.shape[best.units.axis].constant().value();
  const Node& split = split_along(patch, follow(patch, *best.source, best.head), best.units.axis, sizes);
  for (int i = 0; i < split.output_count(); ++i)
    patch.replace(*fan.tails[i].result, follow(patch, split.output(i), best.tails[i]));
  patch.require_fewer_nodes();
  return matched;
}

Outcome hoist_above_split(const Node& split, Patch& patch) {
  std::vector<Dims> shapes;
  for (const Value* part : split.outputs()) {
    if (!part->shape()) return no_match;
    shapes.push_back(*part->shape());
  }
  const Value& x = split.input(0);
  return x.shape() ? split_last(patch, x, seam_axis(split, *x.rank()), split.outputs(), shapes, 1) : no_match;
}

// The position that a Gather takes from this axis, if it takes only one.
std::optional<int64_t> single_position(const Node& node, int64_t axis, int64_t length) {
  const Tensor* index = node.is(Op::Gather) ? node.input(1).constant() : nullptr;
  if (!index || index->size() != 1 || resolve_axis(node.get<int64_t>("axis"), *node.input(0).rank()) != axis)
    return std::nullopt;
  return resolve_axis(to_int(*index), length);
}

Outcome gathers_to_split(const Node& first, Patch& patch) {
  const Value& x = first.input(0);
  if (!x.shape()) return no_match;
  const int64_t axis = resolve_axis(first.get<int64_t>("axis"), *x.rank());
  const int64_t length = (*x.shape())[axis].constant().value_or(0);
  if (length < 2 || length > std::ssize(x.uses()) || single_position(first, axis, length) != 0)
    return no_match;
  Values parts(length);
  for (const auto& [reader, index] : x.uses()) {
    if (index != 0 || &reader->graph() != &first.graph()) continue;
    if (const auto position = single_position(*reader, axis, length)) parts[*position] = &reader->output();
  }
  if (std::ranges::count(parts, nullptr) > 0) return declined("a position is not gathered");
  Dims shape = *x.shape();
  shape[axis] = 1;
  return split_last(patch, x, axis, parts, std::vector(length, shape), static_cast<int>(length));
}

// The route from the Concat of the runs' sources along `axis` to the result of `concat`.
std::optional<Route> route_after_joining(const std::vector<Run>& runs, int64_t axis, const Node& concat) {
  std::vector<Dims> shapes;
  for (const Run& run : runs) shapes.push_back(*run.source->shape());
  const std::optional<Partition> partition = partition_of(shapes, axis);
  const Value& y = concat.output();
  const auto change =
      partition ? change_by(runs[0], partition->units, partition->counts[0], seam_axis(concat, *y.rank()))
                : std::nullopt;
  if (!change) return std::nullopt;
  bool all_copy = true;
  for (size_t i = 0; const Run& run : runs) {
    const int64_t count = partition->counts[i++];
    if (change->on(count) != run.order || change->to.shape_of(count) != *run.result->shape())
      return std::nullopt;
    all_copy = all_copy && run.copies > 0;
  }
  const std::optional<Rearrangement> whole = change->on(partition->total());
  if (!whole || !(all_copy || whole->is_identity())) return std::nullopt;
  return shortest_route(partition->units.shape_of(partition->total()), *whole, *y.shape(), y.element_type(),
                        concat.opset());
}

Outcome sink_below_concat(const Node& concat, Patch& patch) {
  if (!concat.output().shape() || holds_sizes(concat.output())) return no_match;
  std::vector<std::vector<Run>> runs_of_inputs;
  size_t longest = longest_run;
  for (const Value* input : concat.inputs()) {
    if (!input->sole_reader() || &input->graph() != &concat.graph()) return no_match;
    longest = std::min<size_t>(longest, runs_of_inputs.emplace_back(runs_into(*input)).back().nodes);
    if (longest == 0) return no_match;
  }
  for (size_t length = longest; length > 0; --length) {
    std::vector<Run> runs;
    Values sources;
    for (const std::vector<Run>& choices : runs_of_inputs)
      sources.push_back(runs.emplace_back(choices[length]).source);
    std::optional<Route> best;
    int64_t best_axis = 0;
    for (int64_t axis = 0; axis < sources.front()->rank(); ++axis) {
      const std::optional<Route> route = route_after_joining(runs, axis, concat);
      if (!route || route->size() >= (best ? best->size() : length * runs.size())) continue;
      best = route;
      best_axis = axis;
    }
    if (best)
      return patch.replace(concat,
                           follow(patch, patch.copy(concat, sources, {{"axis", best_axis}}).output(), *best));
  }
  return declined("the inputs are not rearranged alike");
}

}  // namespace

Rules seam_rules() {
  return {
      {"hoist-above-split",
       "Reshape and Transpose of each result of Split(x) -> Split(Transpose(Reshape(x)))",
       {Op::Split},
       hoist_above_split,
       Stage::move,
       Accuracy::exact},
      {"gathers-to-split",
       "Gather(x, 0), Gather(x, 1), ... along all of an axis -> Split(Reshape(x))",
       {Op::Gather},
       gathers_to_split,
       Stage::move,
       Accuracy::exact},
      {"sink-below-concat",
       "Concat(Reshape and Transpose of each input) -> Transpose(Reshape(Concat(inputs)))",
       {Op::Concat},
       sink_below_concat,
       Stage::move,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
