// What an Attention can do to its own operands: scale them, repeat heads, and append to a cache.
#include <cmath>

#include "ir/convert.h"
#include "kernels/movement/split.h"
#include "optimizer/rules/attention/family.h"
#include "optimizer/rules/attention/scores.h"
#include "optimizer/rules/attention/shaping.h"

namespace onnxhone {
namespace {

enum Input { query, key, value, attn_mask, past_key, past_value, nonpad_kv_seqlen };
enum Output { result, present_key, present_value, qk_matmul_output };

bool has_cache(const Node& attention) {
  return attention.has_input(past_key) || attention.has_output(present_key) ||
         attention.has_output(present_value);
}

std::optional<double> scale_of(const Node& attention) {
  if (const auto* scale = attention.find<float>("scale")) return *scale;
  const Dims* shape = attention.input(query).shape();
  if (!shape || shape->empty() || !shape->back().is_constant()) return std::nullopt;
  const int64_t heads = shape->size() == 3 ? attention.get<int64_t>("q_num_heads") : 1;
  return std::sqrt(static_cast<double>(heads) / static_cast<double>(*shape->back().constant()));
}

Outcome fold_attention_scale(const Node& attention, Patch& patch) {
  for (const Input input : {query, key}) {
    const std::optional<Scaled> scaled = as_scaled(attention.input(input));
    if (!scaled || !attention.input(input).sole_reader()) continue;
    if (input == key && has_cache(attention)) return declined("the cache holds the scaled keys");
    const auto scale = static_cast<float>(scale_of(attention).value_or(0) * scaled->factor);
    if (!std::isnormal(scale)) return declined("the scale is not known, or does not fit a float");
    return patch.replace(attention, patch.copy(attention, input, *scaled->value, {{"scale", scale}}));
  }
  return no_match;
}

// Gather(x, [0, 0, ..., 1, 1, ...]) along the heads.
bool repeats_each_head(const Node& gather) {
  const Tensor* indices = gather.input(1).constant();
  if (gather.input(0).rank() != 4 || !indices || indices->rank() != 1 ||
      resolve_axis(gather.get<int64_t>("axis"), 4) != 1)
    return false;
  const int64_t groups = (*gather.input(0).shape())[1].constant().value_or(0);
  if (groups == 0 || indices->size() <= groups || indices->size() % groups != 0) return false;
  return std::ranges::equal(to_ints(*indices), count_up(indices->size()), {}, {},
                            [&](int64_t head) { return head / (indices->size() / groups); });
}

// For x of the shape [batch, groups * n, tokens, size] that has each head n times in a row: the tensor with
// each head once, whose shape begins with [batch, groups].
const Value* before_repeating(const Value& x) {
  if (const Node* gather = x.producer_if(Op::Gather))
    return repeats_each_head(*gather) ? &gather->input(0) : nullptr;
  const Value* regrouped = before_restacking(x);
  const Value& repeated = regrouped ? *regrouped : x;
  const Node* repeat = repeated.producer();
  if (x.rank() != 4 || repeated.rank() < 4 || !repeat || !(repeat->is(Op::Expand) || repeat->is(Op::Tile)))
    return nullptr;
  Dims once = *repeated.shape();
  const Dim copies = std::exchange(once.end()[-3], 1);
  const bool repeats_heads = once.size() <= 5 && once[0] == x.shape()->front() && copies.constant() > 1 &&
                             once[1].constant() > 0 && once[1] * copies == (*x.shape())[1];
  return repeats_heads && repeat->input(0).type().shape == once ? &repeat->input(0) : nullptr;
}

Outcome group_attention_heads(const Node& attention, Patch& patch) {
  const Value* keys = before_repeating(attention.input(key));
  const Value* values = before_repeating(attention.input(value));
  if (!keys && !values) return no_match;
  if (!keys || !values || (*keys->shape())[1] != (*values->shape())[1])
    return declined("the keys and the values are not repeated alike");
  if (has_cache(attention)) return declined("the cache holds the repeated heads");
  Values inputs = attention.inputs();
  const Shaper shaper(patch, {keys, values});
  const std::span<const Dim> stack = std::span(*keys->shape()).first(2);
  inputs[key] = &shaper.reshaped(*keys, joined(stack, matrix_shape(*keys)));
  inputs[value] = &shaper.reshaped(*values, joined(stack, matrix_shape(*values)));
  return patch.replace(attention, patch.copy(attention, std::move(inputs), {}, {"kv_num_heads"}));
}

// Concat(past, recent) along the tokens.
const Node* as_appending(const Value& x) {
  const Node* concat = x.producer_if(Op::Concat);
  const bool appends = concat && concat->input_count() == 2 && concat->input(0).rank() == 4 &&
                       concat->input(1).rank() == 4 && seam_axis(*concat, 4) == 2;
  return appends ? concat : nullptr;
}

Outcome fuse_attention_cache(const Node& attention, Patch& patch) {
  const Node* keys = as_appending(attention.input(key));
  const Node* values = as_appending(attention.input(value));
  if (!keys || !values || keys == values || attention.output_count() > 1 || has_cache(attention))
    return no_match;
  if (attention.flag("is_causal") || attention.has_input(nonpad_kv_seqlen))
    return declined("a past would change which keys are hidden");
  if ((*keys->input(0).shape())[2] != (*values->input(0).shape())[2])
    return declined("the past keys are not shown to be as many as the past values");
  if (!below(0, (*keys->input(1).shape())[2]))
    return declined("there may be no new keys, which onnxruntime refuses");
  // onnxruntime takes no past without giving the present, which a later tool would drop if it were unused.
  if (keys->output().sole_reader() || values->output().sole_reader())
    return declined("nothing else reads the joined keys and values");
  const Value* mask = attention.has_input(attn_mask) ? &attention.input(attn_mask) : nullptr;
  const Node& fused = patch.add_node(
      Op::Attention,
      {attention.input(query), keys->input(1), values->input(1), mask, keys->input(0), values->input(0)},
      attention.attributes, 3);
  patch.replace(*keys, fused.output(present_key));
  patch.replace(*values, fused.output(present_value));
  return patch.replace(attention, fused.output(result));
}

}  // namespace

Rules attention_operand_rules() {
  return {
      {"fold-attention-scale",
       "Attention(q * a, k * b, v, scale) -> Attention(q, k, v, scale * a * b)",
       {Op::Attention},
       fold_attention_scale,
       Stage::fuse,
       Accuracy::rounding},
      {"group-attention-heads",
       "Attention(q, k with each head n times, v likewise) -> Attention(q, k, v)",
       {Op::Attention},
       group_attention_heads,
       Stage::fuse,
       Accuracy::rounding},
      {"fuse-attention-cache",
       "Attention(q, Concat(past_k, k), Concat(past_v, v)) -> Attention(q, k, v, past_k, past_v)",
       {Op::Attention},
       fuse_attention_cache,
       Stage::fuse,
       Accuracy::rounding},
  };
}

}  // namespace onnxhone
