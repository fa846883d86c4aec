// GroupQueryAttention of com.microsoft. Each item of the batch has its own number of tokens in the caches,
// which may have room for more.
#include <array>

#include "ir/convert.h"
#include "kernels/attention/attend.h"
#include "kernels/attention/family.h"
#include "kernels/attention/rotary.h"
#include "kernels/attention/shapes.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/operands.h"

namespace onnxhone {
namespace {

enum Input {
  query,
  key,
  value,
  past_key,
  past_value,
  seqlens_k,
  total_sequence_length,
  cos_cache,
  sin_cache,
  position_ids,
  attention_bias,
  head_sink,
};
enum Output { result, present_key, present_value, output_qk };

bool is_causal(const Node& node) { return node.get<int64_t>("causal", 1) != 0; }
// The most keys that a query sees, its own included. Negative if there is no limit.
int64_t window_of(const Node& node) { return node.get<int64_t>("local_window_size", -1); }

void check_form(const Node& node) {
  // The epsilons belong to inputs that are refused.
  allow_attributes(node, {"causal", "do_rotary", "k_norm_epsilon", "k_quant_type", "kv_cache_bit_width",
                          "kv_num_heads", "local_window_size", "num_heads", "q_norm_epsilon",
                          "qk_norm_epsilon", "qk_output", "rotary_interleaved", "scale",
                          "sliding_window_cache", "smooth_softmax", "softcap", "v_quant_type"});
  refuse_flags(node, {"kv_cache_bit_width", "sliding_window_cache"});
  for (const std::string_view name : {"k_quant_type", "v_quant_type"}) {
    if (node.get<std::string>(name, "NONE") != "NONE")
      unsupported("the attribute ", quote(name), " is not supported, unless it is \"NONE\"");
  }
  refuse_inputs(node, 12, {"k_scale", "v_scale", "q_norm_weight", "k_norm_weight", "query_seqlens"});
  check_arity(node,
              {.required = {query, seqlens_k, total_sequence_length}, .most_inputs = 17, .most_outputs = 4});
  require(is_causal(node) || window_of(node) < 0, "local_window_size needs causal attention");
  const int64_t stage = node.get<int64_t>("qk_output", 0);
  require(!node.has_output(output_qk) || stage == 1 || stage == 2,
          "output_qk needs a qk_output of 1 or 2, not ", stage);
}

AttentionShape recent_sizes(const ShapeCall& call) {
  const int64_t heads = head_count(call.node(), "num_heads");
  const int64_t key_heads = head_count(call.node(), "kv_num_heads");
  if (has_pair(call.node(), key, "the key and the value")) {
    return {HeadShape::split(call.shape(query), heads, "the query"),
            HeadShape::split(call.shape(key), key_heads, "the key"),
            HeadShape::split(call.shape(value), key_heads, "the value")};
  }
  HeadShape queries = HeadShape::split(call.shape(query), checked_add(heads, checked_multiply(2, key_heads)),
                                       "the packed query");
  HeadShape keys = queries;
  queries.heads = heads;
  keys.heads = key_heads;
  return {queries, keys, keys};
}

Dim total_length(const ShapeCall& call) {
  unify(product(call.shape(total_sequence_length)), 1, "total_sequence_length must be one number");
  const std::optional<Dims> elements = call.elements(total_sequence_length);
  return elements ? elements->front() : Dim::unknown();
}

void check_rotation(const ShapeCall& call, const AttentionShape& sizes) {
  require(has_pair(call.node(), cos_cache, "cos_cache and sin_cache"),
          "do_rotary needs cos_cache and sin_cache");
  const Dims& cache = call.shape(cos_cache);
  require(cache.size() == 2 && !below(sizes.key_size, cache[1] * 2), "cos_cache, of the shape ", cache,
          ", does not fit heads of size ", sizes.key_size);
  check_shape(call.shape(sin_cache), cache, "sin_cache");
  if (call.has_input(position_ids))
    check_shape(call.shape(position_ids), {sizes.batch, sizes.queries}, "position_ids");
}

void group_query_shape(ShapeCall& call) {
  check_form(call.node());
  check_floats(call,
               {query, key, value, past_key, past_value, cos_cache, sin_cache, attention_bias, head_sink});
  check_integers(call, {seqlens_k, total_sequence_length, position_ids});
  AttentionShape sizes = recent_sizes(call);
  if (differ(sizes.queries, sizes.keys))
    unsupported("a key of another length than the query is not supported");
  unify(product(call.shape(seqlens_k)), sizes.batch, "seqlens_k, of the shape ", call.shape(seqlens_k),
        ", does not fit a batch of ", sizes.batch);
  if (call.node().flag("do_rotary")) check_rotation(call, sizes);
  if (call.has_input(head_sink)) check_shape(call.shape(head_sink), {sizes.heads}, "head_sink");

  sizes.keys = total_length(call);
  require(!below(sizes.keys, sizes.queries), "total_sequence_length is ", sizes.keys, ", but the query has ",
          sizes.queries, " tokens");
  if (call.has_input(attention_bias))
    in_context([] { return "attention_bias"; },
               [&] { check_broadcasts_to(call.shape(attention_bias), sizes.scores()); });
  call.set_shape(result, sizes.joined_result());
  call.set_shape(output_qk, sizes.scores());

  const bool has_past = has_pair(call.node(), past_key, "past_key and past_value");
  const Dim room = has_past ? sizes.cached_tokens(call.shape(past_key), call.shape(past_value)) : 0;
  require(!below(room + sizes.queries, sizes.keys), "total_sequence_length is ", sizes.keys,
          ", but there are only ", room, " past and ", sizes.queries, " new tokens");
  sizes.keys = max(sizes.keys, room);
  call.set_shape(present_key, sizes.key_cache());
  call.set_shape(present_value, sizes.value_cache());
}

Dim group_query_work(const ShapeCall& call) {
  AttentionShape sizes = recent_sizes(call);
  sizes.keys = total_length(call);
  return sizes.multiply_adds();
}

// Where the tokens of each item lie in the caches.
struct Lengths {
  int64_t total;
  // If the new tokens are all there are, they are a first prompt, which may end in padding.
  bool is_first_prompt;
  // The tokens before the new ones, and all tokens but padding.
  Ints past, valid;
};

Lengths read_lengths(const KernelCall& call) {
  const int64_t tokens = call.input(query).dim(1);
  const int64_t total = to_int(call.input(total_sequence_length));
  Lengths lengths{.total = total, .is_first_prompt = total == tokens};
  for (const int64_t last : to_ints(call.input(seqlens_k))) {
    const int64_t least = lengths.is_first_prompt ? std::min<int64_t>(tokens, 1) - 1 : tokens - 1;
    require(last >= least && last < total, "seqlens_k holds ", last, ", which is out of the range from ",
            least, " to ", total - 1);
    lengths.past.push_back(lengths.is_first_prompt ? 0 : last + 1 - tokens);
    lengths.valid.push_back(last + 1);
  }
  return lengths;
}

// The queries, keys and values.
std::array<Heads, 3> operands(const KernelCall& call) {
  const int64_t heads = call.node().get<int64_t>("num_heads");
  const int64_t key_heads = call.node().get<int64_t>("kv_num_heads");
  const Tensor& q = call.input(query);
  if (call.has_input(key))
    return {Heads::split(q, heads), Heads::split(call.input(key), key_heads),
            Heads::split(call.input(value), key_heads)};
  const Heads all = Heads::split(q, heads + 2 * key_heads);
  const auto part = [&](int64_t first, int64_t count) { return Heads{q, all.view.sliced(1, first, count)}; };
  return {part(0, heads), part(heads, key_heads), part(heads + key_heads, key_heads)};
}

Ints token_positions(const KernelCall& call, const Lengths& lengths) {
  const int64_t tokens = call.input(query).dim(1);
  if (call.has_input(position_ids)) {
    const Ints given = to_ints(call.input(position_ids));
    return lengths.is_first_prompt && !given.empty()
               ? consecutive_positions(std::ssize(lengths.past), tokens, given[0])
               : given;
  }
  Ints positions;
  for (const int64_t past : lengths.past) {
    for (int64_t i = 0; i < tokens; ++i) positions.push_back(past + i);
  }
  return positions;
}

void rotate_parts(const KernelCall& call, const Lengths& lengths, std::span<Heads> parts) {
  const Rotation rotation{call.input(cos_cache), call.input(sin_cache), token_positions(call, lengths),
                          call.node().flag("rotary_interleaved")};
  for (Heads& part : parts) {
    const Heads turned = Heads::of(call.temporary(part.tensor.type(), part.view.shape));
    rotate(call, rotation, part, turned);
    part = turned;
  }
}

// Each item's cache holds its past tokens, the new ones, and zeros. Returns the first `lengths.total` tokens.
Heads fill_cache(KernelCall& call, const Lengths& lengths, Input past_input, const Heads& recent,
                 Output present) {
  const Tensor past = optional_input(call, past_input);
  Shape shape = recent.view.shape;
  shape[2] = std::max(lengths.total, past ? past.dim(2) : 0);
  Heads cache = Heads::of(call.temporary(recent.tensor.type(), shape));
  const Tensor zero = Tensor::zeros(cache.tensor.type(), {});
  for (int64_t item = 0; item < recent.batch(); ++item) {
    const View own = cache.view.sliced(0, item, 1);
    const int64_t cached = lengths.past[item];
    const int64_t filled = cached + recent.length();
    if (cached > 0)
      copy_view(call, past, View::whole(past.shape()).sliced(0, item, 1).sliced(2, 0, cached), cache.tensor,
                own.sliced(2, 0, cached));
    copy_view(call, recent.tensor, recent.view.sliced(0, item, 1), cache.tensor,
              own.sliced(2, cached, recent.length()));
    fill_view(call, zero, cache.tensor, own.sliced(2, filled, shape[2] - filled));
  }
  if (call.has_output(present)) call.set_output(present, cache.tensor);
  return {cache.tensor, cache.view.sliced(2, 0, lengths.total)};
}

// A smooth softmax has a sink of score 0. Exporters write -1 for "no".
Tensor sinks_of(const KernelCall& call, int64_t heads) {
  if (call.has_input(head_sink) || call.node().get<int64_t>("smooth_softmax", 0) != 1)
    return optional_input(call, head_sink);
  return expanded(call, Tensor::zeros(call.input(query).type(), {}), {heads});
}

void group_query_kernel(KernelCall& call) {
  const Node& node = call.node();
  const Lengths lengths = read_lengths(call);
  std::array<Heads, 3> parts = operands(call);
  if (node.flag("do_rotary")) rotate_parts(call, lengths, std::span(parts).first(2));
  const auto visible = [&, causal = is_causal(node), window = window_of(node)](int64_t item, int64_t token) {
    const int64_t end =
        causal ? std::min(lengths.past[item] + token + 1, lengths.valid[item]) : lengths.valid[item];
    return KeyRange{window < 0 ? 0 : end - window, end};
  };
  Attention attention{
      .queries = parts[query],
      .keys = fill_cache(call, lengths, past_key, parts[key], present_key),
      .values = fill_cache(call, lengths, past_value, parts[value], present_value),
      .scale = contrib_scale(node),
      .softcap = node.get<float>("softcap", 0),
      .visible = visible,
      .sinks = sinks_of(call, parts[query].count()),
      .record = call.has_output(output_qk) ? &call.output(output_qk) : nullptr,
      .stage = node.get<int64_t>("qk_output", 0) == 1 ? ScoreStage::biased : ScoreStage::normalized};
  if (call.has_input(attention_bias)) attention.biases.push_back(call.input(attention_bias));
  // A window of 0 hides every key from every query.
  if (window_of(node) == 0) attention.visible = [](int64_t, int64_t) { return KeyRange{0, 0}; };
  attend(call, attention, Heads::split(call.output(result), parts[query].count()));
}

}  // namespace

Operators group_query_operators() {
  return in_microsoft_domain({{.name = "GroupQueryAttention",
                               .shape = group_query_shape,
                               .kernel = group_query_kernel,
                               .multiply_adds = group_query_work}});
}

}  // namespace onnxhone
