// Attention(heads(q), heads(k), heads(v))  ->  heads(Attention(q, k, v, q_num_heads, kv_num_heads))
//
// heads() makes [batch, heads, tokens, size] of [batch, tokens, heads * size], by any route. A
// RotaryEmbedding on the way takes the joined heads too.
#include <array>

#include "kernels/movement/transpose.h"
#include "optimizer/lists.h"
#include "optimizer/match.h"
#include "optimizer/rules/attention/channel_view.h"
#include "optimizer/rules/attention/family.h"
#include "optimizer/rules/attention/shaping.h"
#include "optimizer/rules/layout/parts.h"

namespace onnxhone {
namespace {

constexpr int max_steps = 8;

Ints swap_heads_and_tokens() { return {0, 2, 1, 3}; }

// A run of the channels of a tensor that begins with [batch, tokens].
struct Columns {
  const Value* source;
  int64_t first, count, width;
  int64_t heads;
  const Node* rotary;
};

std::optional<Columns> columns_of(const Value& operand) {
  const Node* rotary = operand.producer_if(Op::RotaryEmbedding);
  const Value& x = rotary ? rotary->input(0) : operand;
  if (x.rank() != 4) return std::nullopt;
  std::optional<Columns> columns;
  std::optional<ChannelView> view = ChannelView::of(x, {0, 2});
  for (int step = 0; view && step <= max_steps; ++step, view = view->earlier()) {
    if (view->axes != Ints{0, 1} || !are_consecutive(view->channels)) continue;
    columns = {view->value,   view->channels.front(),      std::ssize(view->channels),
               view->width(), *(*x.shape())[1].constant(), rotary};
    if (view->value->rank() == 3) break;
  }
  return columns;
}

// The columns, each as [batch, tokens, count]. Those that divide a source among them take one Split.
Values cut(Patch& patch, const std::array<Columns, 3>& parts) {
  const auto flat = [&](const Columns& part) -> const Value& {
    return part.source->rank() == 3
               ? *part.source
               : patch.add(Op::Reshape, {part.source}, {{"shape", Ints{0, 0, part.width}}});
  };
  Values results(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (results[i]) continue;
    const Columns& part = parts[i];
    std::vector<size_t> pieces;
    Ints sizes;
    for (int64_t end = 0;; end += sizes.back()) {
      const auto* next = std::ranges::find_if(
          parts, [&](const Columns& other) { return other.source == part.source && other.first == end; });
      if (next == parts.end()) break;
      pieces.push_back(next - parts.begin());
      sizes.push_back(next->count);
    }
    if (part.count == part.width) {
      results[i] = &flat(part);
    } else if (std::ranges::count(pieces, i) > 0 && parts[pieces.back()].first + sizes.back() == part.width) {
      const Node& split = split_along(patch, flat(part), 2, sizes);
      for (size_t j = 0; j < pieces.size(); ++j) results[pieces[j]] = split.outputs()[j];
    } else {
      results[i] = &slice_along(patch, flat(part), 2, part.first, part.first + part.count);
    }
  }
  return results;
}

// The other operand of a Mul that alone reads y, if it is the same for all heads and channels of a token.
const Value* token_factor(const Value& y) {
  const Node* mul = y.sole_reader();
  if (!mul || !mul->is(Op::Mul)) return nullptr;
  const Value& factor = mul->input(&mul->input(0) == &y ? 1 : 0);
  return broadcasts_into(factor, {(*y.shape())[0], 1, (*y.shape())[2], 1}) ? &factor : nullptr;
}

// Replaces y by the same with joined heads, split again as far as the readers need it.
Outcome replace_result(Patch& patch, const Value& y, const Value& joined_heads, int64_t heads, int64_t size) {
  const Value* old = &y;
  const Value* with = &joined_heads;
  if (const Value* factor = token_factor(y)) {
    if (factor->rank() == 4) factor = &patch.add(Op::Squeeze, {factor}, {{"axes", Ints{1}}});
    old = &y.sole_reader()->output();
    with = &patch.add(Op::Mul, {with, factor});
  }
  const auto reshaped = [&](const Ints& shape) -> const Value& {
    return patch.add(Op::Reshape, {with}, {{"shape", shape}});
  };
  const Node* reader = old->sole_reader();
  if (reader && reader->is(Op::Transpose) && permutation(Query(*reader)) == swap_heads_and_tokens())
    return patch.replace(*reader, reshaped({0, 0, heads, size}));
  if ((*y.shape())[2] == 1) return patch.replace(*old, reshaped({0, heads, 1, size}));
  return patch.replace(
      *old, patch.add(Op::Transpose, {reshaped({0, 0, heads, size})}, {{"perm", swap_heads_and_tokens()}}));
}

Outcome join_attention_heads(const Node& attention, Patch& patch) {
  if (attention.output().rank() != 4) return no_match;
  std::array<Columns, 3> parts{};
  for (int i = 0; i < 3; ++i) {
    const std::optional<Columns> columns = columns_of(attention.input(i));
    if (!columns)
      return i == 0 ? no_match : declined("the keys or values do not come with their heads joined");
    parts[i] = *columns;
  }
  // onnxruntime's kernel refuses empty operands of either rank. Where it has none, it takes those of rank 4.
  const bool has_kernel = patch.opset() <= last_opset_with_attention_kernel &&
                          attention.input(0).element_type() != ElementType::float64;
  const auto may_be_empty = [&](int i) { return !below(0, product(*attention.input(i).shape())); };
  if (!has_kernel && (may_be_empty(0) || may_be_empty(1)))
    return declined("the batch or a sequence may be empty, which onnxruntime refuses with joined heads");
  const auto& [q, k, v] = parts;
  Values inputs = attention.inputs();
  for (size_t i = 0; const Value* columns : cut(patch, parts)) {
    if (const Node* rotary = parts[i].rotary) {
      patch.absorb(*rotary);
      columns = &patch.copy(*rotary, 0, *columns, {{"num_heads", parts[i].heads}}).output();
    }
    inputs[i++] = columns;
  }
  const Node& fused =
      patch.copy(attention, std::move(inputs), {{"q_num_heads", q.heads}, {"kv_num_heads", k.heads}});
  for (int i = 1; i < attention.output_count(); ++i) {
    if (attention.output(i).is_used()) patch.replace(attention.output(i), fused.output(i));
  }
  patch.absorb(attention);
  patch.require_fewer_nodes();
  return replace_result(patch, attention.output(), fused.output(), q.heads, v.count / v.heads);
}

}  // namespace

Rules attention_head_rules() {
  return {{"join-attention-heads",
           "Attention between the Reshapes and Transposes that split and join heads -> Attention of rank 3",
           {Op::Attention},
           join_attention_heads,
           Stage::fuse,
           Accuracy::rounding}};
}

}  // namespace onnxhone
