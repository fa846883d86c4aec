// With a and b for the two channels of each pair of x:
//   x * (cos, cos) + (-b, a) * (sin, sin)     ->  RotaryEmbedding(x, cos, sin)
//   (a * cos - b * sin, b * cos + a * sin)    ->  the same
#include <array>

#include "kernels/movement/split.h"
#include "optimizer/lists.h"
#include "optimizer/match.h"
#include "optimizer/rules/attention/channel_view.h"
#include "optimizer/rules/attention/family.h"
#include "optimizer/rules/attention/pairs.h"
#include "optimizer/rules/attention/shaping.h"

namespace onnxhone {
namespace {

constexpr int max_steps = 8;

struct Rotation {
  const Value* x;
  std::array<const Value*, 2> tables;  // cos and sin
  bool interleaved;
};

// The channels of `part` in the earliest tensor that is like `whole` but for the size of its last axis.
std::optional<ChannelView> origin_of(const Value& part, const Value& whole) {
  const int64_t rows = *whole.rank() - 1;
  if (part.rank() < rows ||
      !std::ranges::equal(std::span(*part.shape()).first(rows), std::span(*whole.shape()).first(rows)))
    return std::nullopt;
  const Ints axes = count_up(rows);
  std::optional<ChannelView> origin;
  std::optional<ChannelView> view = ChannelView::of(part, axes);
  for (int step = 0; view && view->axes == axes && step < max_steps; ++step, view = view->earlier()) {
    if (view->value->rank() == whole.rank()) origin = view;
  }
  return origin;
}

// The channels of one tensor that `first` and `second` hold, in the order that they have as pairs.
std::optional<ChannelView> origin_of(const Pairs& pairs, const Value& whole) {
  const std::optional<ChannelView> first = origin_of(*pairs.first, whole);
  const std::optional<ChannelView> second = origin_of(*pairs.second, whole);
  if (!first || !second || first->value != second->value || first->channels.size() != second->channels.size())
    return std::nullopt;
  const size_t count = first->channels.size();
  ChannelView both{first->value, first->axes, Ints(2 * count)};
  for (size_t i = 0; i < count; ++i) {
    both.channels[pairs.interleaved ? 2 * i : i] = first->channels[i];
    both.channels[pairs.interleaved ? 2 * i + 1 : count + i] = second->channels[i];
  }
  return both;
}

const Value& slice_channels(Patch& patch, const Value& x, int64_t start, int64_t end, int64_t step) {
  return patch.add(Op::Slice, {x},
                   {{"starts", Ints{start}}, {"ends", Ints{end}}, {"axes", Ints{-1}}, {"steps", Ints{step}}});
}

// The axis of x, which has rank 4, along which the angles do not vary.
std::optional<int64_t> head_axis(const Rotation& rotation) {
  const auto is_shared_along = [&](int64_t axis) {
    return std::ranges::all_of(rotation.tables,
                               [&](const Value* table) { return padded(*table->shape(), 4)[axis] == 1; });
  };
  if (is_shared_along(2) && (!is_shared_along(1) || (*rotation.x->shape())[1] == 1)) return 2;
  return is_shared_along(1) ? std::optional(1) : std::nullopt;
}

// The inputs after x. The tables lose the axis of the heads and any second copy of their angles. onnxruntime
// does not broadcast them, so they are expanded, or where that would grow the file, indexed.
Values angle_inputs(Patch& patch, const Rotation& rotation, const Dims& tokens,
                    std::optional<int64_t> heads) {
  const Shaper shaper(patch, {rotation.x});
  const int64_t pairs = *rotation.x->shape()->back().constant() / 2;
  const bool indexed = tokens[0] != 1 && std::ranges::all_of(rotation.tables, [&](const Value* table) {
                         return table->constant() && padded(*table->shape(), *rotation.x->rank())[0] == 1 &&
                                product(*table->shape()) == tokens[1] * table->shape()->back();
                       });
  Values inputs;
  for (const Value* table : rotation.tables) {
    Dims shape = padded(*table->shape(), *rotation.x->rank());
    if (heads) shape.erase(shape.begin() + *heads);
    if (indexed) shape.erase(shape.begin());
    table = &shaper.reshaped(*table, shape);
    if (shape.back() == 2 * pairs)
      table = &slice_channels(patch, *table, 0, rotation.interleaved ? 2 * pairs : pairs,
                              rotation.interleaved ? 2 : 1);
    inputs.push_back(indexed ? table : &shaper.expanded(*table, {tokens[0], tokens[1], pairs}));
  }
  if (indexed) {
    const int64_t count = *tokens[1].constant();
    inputs.push_back(&shaper.expanded(patch.constant(Tensor::of({1, count}, count_up(count))), tokens));
  }
  return inputs;
}

// The nodes that adapt a table merge with those of the other rotations that read it, in whatever shape.
bool is_shared(const Value& table) {
  const Node* node = table.producer();
  return !table.sole_reader() || (node && is_reshaping(*node) && is_shared(node->input(0)));
}

// The tables have `width` channels.
Outcome fuse(Patch& patch, const Node& root, const Rotation& rotation, const Dim& width) {
  const Value* x = rotation.x;
  const Dims& shape = *x->shape();
  if (!is_fusable(x->element_type())) return declined("runtimes have no kernel for this type");
  Dims table_shape = shape;
  table_shape.back() = width;
  const auto fits = [&](const Value* table) {
    return broadcasts_into(*table, table_shape) && table->rank() > 0 && table->shape()->back() == width;
  };
  if (!std::ranges::all_of(rotation.tables, fits))
    return declined("the angles are not one for each pair of x");
  const std::optional<int64_t> heads = shape.size() == 4 ? head_axis(rotation) : std::nullopt;
  if (shape.size() == 4 && !heads) return declined("the angles differ from head to head");
  const bool joins_heads = heads == 2;
  if (joins_heads && shape[2].constant() < 1) return declined("the number of heads is not known");

  Attributes parameters;
  if (rotation.interleaved) parameters.push_back({"interleaved", 1});
  if (heads != 1) parameters.push_back({"num_heads", joins_heads ? *shape[2].constant() : 1});
  if (joins_heads)
    x = &patch.add(Op::Reshape, {x}, {{"shape", Ints{0, 0, *(shape[2] * shape[3]).constant()}}});
  Values inputs = angle_inputs(patch, rotation, {shape[0], shape[heads == 1 ? 2 : 1]}, heads);
  inputs.insert(inputs.begin(), x);
  const Value* y = &patch.add(Op::RotaryEmbedding, std::move(inputs), std::move(parameters));
  if (joins_heads)
    y = &patch.add(Op::Reshape, {y}, {{"shape", Ints{0, 0, *shape[2].constant(), *shape[3].constant()}}});
  if (!is_shared(*rotation.tables[0])) patch.require_no_more_nodes();
  return patch.replace(root, *y);
}

// Each way to read the two inputs of a node.
std::array<std::array<const Value*, 2>, 2> orders(const Node& node) {
  return {{{&node.input(0), &node.input(1)}, {&node.input(1), &node.input(0)}}};
}

// For (-b, a): the pairs (a, b).
std::optional<Pairs> before_quarter_turn(const Value& turned) {
  const std::optional<Pairs> pairs = as_pairs(turned);
  const Node* negation = pairs ? pairs->first->producer_if(Op::Neg) : nullptr;
  return negation ? std::optional(Pairs{pairs->second, &negation->input(0), pairs->interleaved})
                  : std::nullopt;
}

Outcome fuse_sum(const Node& add, const Node& direct, const Node& crossed, Patch& patch) {
  for (const auto& [turned, sin] : orders(crossed)) {
    const std::optional<Pairs> pairs = before_quarter_turn(*turned);
    if (!pairs || !have_same_shape(*turned, add.output())) continue;
    const std::optional<ChannelView> origin = origin_of(*pairs, *turned);
    for (const auto& [x, cos] : orders(direct)) {
      const std::optional<ChannelView> own = have_same_shape(*x, *turned) ? origin_of(*x, *x) : std::nullopt;
      if (!origin || !own || own->value != origin->value || own->channels != origin->channels) continue;
      if (!has_equal_pairs(*cos, pairs->interleaved) || !has_equal_pairs(*sin, pairs->interleaved))
        return declined("the two channels of a pair are not shown to turn by the same angle");
      patch.absorb(direct);
      patch.absorb(crossed);
      return fuse(patch, add, {x, {cos, sin}, pairs->interleaved}, x->shape()->back());
    }
  }
  return no_match;
}

// The two Muls that a node of this operator combines.
std::optional<std::array<const Node*, 2>> products_in(const Value& result, Op op) {
  const Node* node = result.producer_if(op);
  if (!node) return std::nullopt;
  const std::array products{node->input(0).producer_if(Op::Mul), node->input(1).producer_if(Op::Mul)};
  return products[0] && products[1] ? std::optional(products) : std::nullopt;
}

bool multiplies(const Node& mul, const Value* a, const Value* b) {
  return std::ranges::count(orders(mul), std::array{a, b}) > 0;
}

Outcome fuse_pairs(const Node& root, const Pairs& results, Patch& patch) {
  const auto first = products_in(*results.first, Op::Sub);
  const auto second = products_in(*results.second, Op::Add);
  if (!first || !second) return no_match;
  const Value& y = root.output();
  for (const auto& [a, cos] : orders(*first->front())) {
    for (const auto& [b, sin] : orders(*first->back())) {
      const auto [left, right] = *second;
      const bool rotates = (multiplies(*left, b, cos) && multiplies(*right, a, sin)) ||
                           (multiplies(*right, b, cos) && multiplies(*left, a, sin));
      if (!rotates || a->rank() != y.rank() || !have_same_shape(*a, *b)) continue;
      const std::optional<ChannelView> origin = origin_of(Pairs{a, b, results.interleaved}, y);
      if (!origin || !are_consecutive(origin->channels) || y.shape()->back() != std::ssize(origin->channels))
        continue;
      const Value* x = origin->value;
      if (!have_same_shape(*x, y))
        x = &slice_channels(patch, *x, origin->channels.front(), origin->channels.back() + 1, 1);
      for (const Node* product : {first->front(), first->back(), left, right}) patch.absorb(*product);
      return fuse(patch, root, {x, {cos, sin}, results.interleaved}, a->shape()->back());
    }
  }
  return no_match;
}

Outcome fuse_rotary_embedding(const Node& root, Patch& patch) {
  const Value& y = root.output();
  if (!patch.has(Op::RotaryEmbedding) || (y.rank() != 3 && y.rank() != 4)) return no_match;
  if (const std::optional<Pairs> results = as_pairs(y)) return fuse_pairs(root, *results, patch);
  const auto products = products_in(y, Op::Add);
  if (!products) return no_match;
  const auto [left, right] = *products;
  const Outcome outcome = fuse_sum(root, *left, *right, patch);
  return outcome.matched || !outcome.reason.empty() ? outcome : fuse_sum(root, *right, *left, patch);
}

// The RotaryEmbedding that makes y, turning all of each head: directly, or with the heads joined.
const Node* full_rotation(const Value& y) {
  const Node* reshape = y.producer_if(Op::Reshape);
  const Node* rotary = (reshape ? reshape->input(0) : y).producer_if(Op::RotaryEmbedding);
  if (!rotary || rotary->flag("rotary_embedding_dim") || !rotary->input(0).shape()) return nullptr;
  const Dims& shape = *y.shape();
  const int64_t heads = rotary->get<int64_t>("num_heads", 0);
  if (!reshape) return shape.size() == 4 || heads == 1 ? rotary : nullptr;
  const bool splits_heads = shape.size() == 4 && shape[2] == heads &&
                            *rotary->input(0).shape() == Dims{shape[0], shape[1], shape[2] * shape[3]};
  return splits_heads ? rotary : nullptr;
}

Outcome fuse_partial_rotation(const Node& concat, Patch& patch) {
  const Value& y = concat.output();
  if (concat.input_count() != 2 || !y.shape() || !concat.input(0).shape()) return no_match;
  const Node* rotary = full_rotation(concat.input(0));
  const Value* turned = rotary ? before_reshaping(rotary->input(0), *concat.input(0).shape()) : nullptr;
  if (!turned || seam_axis(concat, *y.rank()) != *y.rank() - 1) return no_match;
  std::optional<ChannelView> all = origin_of(*turned, y);
  const std::optional<ChannelView> rest = origin_of(concat.input(1), y);
  if (!all || !rest || all->value != rest->value) return no_match;
  const int64_t count = std::ssize(all->channels);
  all->channels.insert(all->channels.end(), rest->channels.begin(), rest->channels.end());
  if (!are_consecutive(all->channels)) return declined("the turned channels are not those before the others");

  const Value* x = all->value;
  if (!have_same_shape(*x, y))
    x = &slice_channels(patch, *x, all->channels.front(), all->channels.back() + 1, 1);
  const Shaper shaper(patch, {x});
  const Dims& shape = *y.shape();
  if (rotary->output().rank() != y.rank())
    x = &shaper.reshaped(*x, {shape[0], shape[1], shape[2] * shape[3]});
  patch.absorb(*rotary);
  const Node& whole = patch.copy(*rotary, 0, *x, {{"rotary_embedding_dim", count}});
  return patch.replace(concat, shaper.reshaped(whole.output(), shape));
}

}  // namespace

Rules rotary_rules() {
  return {
      {"fuse-rotary-embedding",
       "x * cos + (-b, a) * sin -> RotaryEmbedding(x, cos, sin), where x is the halves or the pairs (a, b)",
       {Op::Add, Op::Concat, Op::Reshape},
       fuse_rotary_embedding,
       Stage::fuse,
       Accuracy::rounding},
      {"fuse-partial-rotation",
       "Concat(RotaryEmbedding(x[:n]), x[n:]) -> RotaryEmbedding(x, rotary_embedding_dim = n)",
       {Op::Concat},
       fuse_partial_rotation,
       Stage::fuse,
       Accuracy::rounding},
  };
}

}  // namespace onnxhone
