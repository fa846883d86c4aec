// A search against the flow of data. A reader claims an operand with a map applied. Nodes are visited last
// first, so all claims on a value are in when its producer either takes the map or claims its own operands.
#include "optimizer/rules/weights/upstream.h"

#include <unordered_map>
#include <unordered_set>

#include "ir/convert.h"
#include "ir/traversal.h"
#include "kernels/movement/slice.h"
#include "kernels/movement/split.h"
#include "optimizer/match.h"
#include "optimizer/rules/weights/crossing.h"
#include "optimizer/rules/weights/layer_arithmetic.h"

namespace onnxhone {
namespace {

// These keep the search from each step at a constant cost.
constexpr int most_visits = 64;
constexpr size_t most_readers = 8;
constexpr int64_t longest_parted_axis = 1 << 16;

struct Claim {
  Use use;
  ChannelMap map;

  const Value& value() const { return use.node->input(use.index); }
};
using Claims = std::vector<Claim>;

const Claim* find_claim(const Claims& claims, const Use& use) {
  const auto found = std::ranges::find_if(
      claims, [&](const Claim& claim) { return claim.use.node == use.node && claim.use.index == use.index; });
  return found == claims.end() ? nullptr : &*found;
}

struct Plan {
  Claims claims;
  // To be copied: those visited, and readers that must follow a value though their results stay the same.
  std::vector<const Node*> nodes;
  // The nodes at which a layer ends that takes a map.
  std::unordered_map<const Node*, ChannelMap> layers;
  std::unordered_set<const Value*> changed;
};

// The positions first, ..., first + count - 1 on an axis, and what is to happen to them.
struct Part {
  int64_t axis, first, count;
  ChannelMap map;
};

// What a Gather of one index or a Slice along one axis reads.
std::optional<Part> part_read_by(const Node& reader, const Dims& shape) {
  const Tensor* index = reader.is(Op::Gather) ? reader.input(1).constant() : nullptr;
  if (index && index->size() == 1) {
    const int64_t axis = resolve_axis(reader.get<int64_t>("axis", 0), std::ssize(shape));
    const int64_t first = to_int(*index);
    return Part{axis, first < 0 ? first + shape[axis].constant().value_or(0) : first, 1};
  }
  if (!reader.is(Op::Slice)) return std::nullopt;
  std::optional<Part> part;
  const std::vector<SliceRange> ranges = slice_ranges(Query(reader));
  for (int64_t axis = 0; axis < std::ssize(ranges); ++axis) {
    const SliceRange& range = ranges[axis];
    if (range.is_whole(shape[axis])) continue;
    if (part || range.step != 1 || !range.start.is_constant() || !range.count.is_constant())
      return std::nullopt;
    part = Part{axis, *range.start.constant(), *range.count.constant()};
  }
  return part;
}

// One map that does to each part what it asks, unless they overlap and disagree.
std::optional<ChannelMap> joined(const std::vector<Part>& parts, const Dims& shape) {
  const int64_t axis = parts.at(0).axis;
  const int64_t size = shape[axis].constant().value_or(0);
  if (size == 0 || size > longest_parted_axis) return std::nullopt;
  Numbers scale(size, 1);
  Numbers shift(size, 0);
  std::vector<bool> taken(size);
  for (const Part& part : parts) {
    if (part.axis != axis || part.map.axis || part.first < 0 || part.first > size - part.count)
      return std::nullopt;
    for (int64_t i = part.first; i < part.first + part.count; ++i) {
      if (taken[i] && (scale[i] != part.map.scale[0] || shift[i] != part.map.shift[0])) return std::nullopt;
      taken[i] = true;
      scale[i] = part.map.scale[0];
      shift[i] = part.map.shift[0];
    }
  }
  return ChannelMap::along(axis, std::move(scale), std::move(shift));
}

// The map on the value that suits all its readers.
std::optional<ChannelMap> settle(Plan& plan, const Value& value) {
  const auto is_claimed = [&](const Use& use) { return find_claim(plan.claims, use) != nullptr; };
  if (std::ranges::none_of(value.uses(), is_claimed)) return ChannelMap{};
  plan.changed.insert(&value);
  Claims wishes;
  for (const Use& use : value.uses()) {
    if (use.node->is_sink() || &use.node->graph() != &value.graph()) return std::nullopt;
    const Claim* claim = find_claim(plan.claims, use);
    if (!claim) plan.nodes.push_back(use.node);
    if (!use.node->is(Op::Shape) && !use.node->is(Op::Size)) wishes.push_back(claim ? *claim : Claim{use});
  }
  const auto agrees = [&](const Claim& wish) { return wish.map == wishes[0].map && is_claimed(wish.use); };
  if (std::ranges::all_of(wishes, agrees)) return wishes[0].map;

  std::vector<Part> parts;
  for (const Claim& wish : wishes) {
    std::optional<Part> part = value.shape() ? part_read_by(*wish.use.node, *value.shape()) : std::nullopt;
    if (!part) return std::nullopt;
    part->map = wish.map;
    parts.push_back(std::move(*part));
  }
  return joined(parts, *value.shape());
}

std::optional<ChannelMap> before_split(const Node& split, const std::vector<ChannelMap>& maps) {
  const Dims* shape = split.input(0).shape();
  const std::optional<Ints> sizes = shape ? to_constants(split_sizes(Query(split))) : std::nullopt;
  if (!sizes) return std::nullopt;
  std::vector<Part> parts;
  for (int64_t first = 0; const int64_t size : *sizes) {
    parts.push_back({seam_axis(split, std::ssize(*shape)), first, size, maps.at(parts.size())});
    first += size;
  }
  return joined(parts, *shape);
}

// The ways in which a node can pass on the maps of its results, the best first.
std::vector<Claims> ways_through(const Node& node, const std::vector<ChannelMap>& maps) {
  const ChannelMap& map = maps[0];
  const std::optional<ChannelMap> carried =
      node.is(Op::Split) ? before_split(node, maps) : carried_across(node, map, Towards::input);
  if (carried) return {{{{&node, 0}, *carried}}};

  Claims all;
  for (int i = 0; i < node.input_count(); ++i) all.push_back({{&node, i}, map});
  if (node.is(Op::Concat) && !map.axis) return {all};
  if (!may_cross_arithmetic(map, node.output().element_type())) return {};
  // A single number in a sum is likely to belong to an activation.
  const auto is_number = [](const Value* term) { return term->constant() && term->constant()->size() == 1; };
  if ((node.is(Op::Add) || node.is(Op::Sub)) && std::ranges::none_of(node.inputs(), is_number)) return {all};
  if (!(node.is(Op::Mul) || node.is(Op::MatMul) || node.is(Op::Div)) || is_half_of_gelu(node)) return {};
  if (node.is(Op::Div)) all[1].map.scale[0] = 1 / map.scale[0];
  if (!node.input(1).constant())
    return node.is(Op::Div) ? std::vector<Claims>{} : std::vector<Claims>{{all[0]}, {all[1]}};
  return {{all[1]}, {all[0]}};
}

bool may_be_met(const Claim& claim) {
  const Value& value = claim.value();
  if (value.constant()) return claim.map.is_one_factor() && can_scale(value, claim.map.scale[0]);
  return value.producer() && &value.graph() == &claim.use.node->graph() &&
         value.uses().size() <= most_readers;
}

const Node* last_open_node(const Plan& plan) {
  const Node* last = nullptr;
  for (const Claim& claim : plan.claims) {
    const Value& value = claim.value();
    if (value.constant() || plan.changed.contains(&value)) continue;
    if (!last || last->precedes(*value.producer())) last = value.producer();
  }
  return last;
}

// The plan with these claims added and all claims met.
std::optional<Plan> completed(Plan plan, const Claims& claims, int& visits_left) {
  if (!std::ranges::all_of(claims, may_be_met)) return std::nullopt;
  plan.claims.insert(plan.claims.end(), claims.begin(), claims.end());
  const Node* node = last_open_node(plan);
  if (!node) return plan;
  if (--visits_left < 0) return std::nullopt;
  plan.nodes.push_back(node);
  std::vector<ChannelMap> maps;
  for (const Value* output : node->outputs()) {
    std::optional<ChannelMap> map = settle(plan, *output);
    if (!map || (output->index() > 0 && output->is_used() && !node->is(Op::Split))) return std::nullopt;
    maps.push_back(std::move(*map));
  }
  const std::optional<WeightedLayer> layer = layer_ending_in(node->output());
  if (layer && obstacle_after(*layer, maps[0]).empty()) {
    plan.layers.emplace(node, maps[0]);
    return completed(std::move(plan), {}, visits_left);
  }
  for (const Claims& way : ways_through(*node, maps)) {
    if (std::optional<Plan> whole = completed(plan, way, visits_left)) return whole;
  }
  return std::nullopt;
}

const Value& carry_out(Patch& patch, Plan plan, const Use& operand) {
  std::unordered_map<const Value*, const Value*> copies;
  const auto new_operand = [&](const Use& use) {
    const Value* value = use.node->inputs()[use.index];
    const Claim* claim = find_claim(plan.claims, use);
    if (claim && value->constant()) return &scaled(patch, *value, claim->map.scale[0]);
    return copies.contains(value) ? copies[value] : value;
  };
  sort_nodes(plan.nodes);
  for (const Node* node : plan.nodes) {
    patch.absorb(*node);
    if (plan.layers.contains(node)) {
      const WeightedLayer layer = layer_ending_in(node->output()).value();
      copies[&node->output()] =
          &with_map_after(patch, layer, *new_operand({&layer.node, 0}), plan.layers[node]);
      continue;
    }
    Values inputs;
    for (int i = 0; i < node->input_count(); ++i) inputs.push_back(new_operand({node, i}));
    for (const Value* copy : patch.copy(*node, inputs).outputs()) {
      const Value& old = node->output(copy->index());
      copies[&old] = copy;
      if (old.is_used() && !plan.changed.contains(&old)) patch.replace(old, *copy);
    }
  }
  return *new_operand(operand);
}

}  // namespace

const Value* with_map_upstream(Patch& patch, Use operand, const ChannelMap& map) {
  int visits_left = most_visits;
  std::optional<Plan> plan = completed({}, {{operand, map}}, visits_left);
  return plan ? &carry_out(patch, std::move(*plan), operand) : nullptr;
}

}  // namespace onnxhone
