// ONNX's Attention, with two corrections that ONNX made in place after its release 1.22: a query that sees no
// key gives zeros, and with nonpad_kv_seqlen the queries are the last of the keys that are not padding.
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "ir/convert.h"
#include "kernels/attention/attend.h"
#include "kernels/attention/family.h"
#include "kernels/attention/shapes.h"
#include "kernels/math/elementwise.h"
#include "kernels/operands.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

enum Input { query, key, value, attn_mask, past_key, past_value, nonpad_kv_seqlen };
enum Output { result, present_key, present_value, qk_matmul_output };

constexpr float minus_infinity = -std::numeric_limits<float>::infinity();

// From opset 24, a mask may end early along the keys, even after one, and hides the rest.
bool pads_masks(const Node& node) { return node.opset() >= 24; }

HeadShape head_shape(const ShapeCall& call, Input input, std::string_view count, std::string_view role) {
  if (call.rank(query) == 3) return HeadShape::split(call.shape(input), head_count(call.node(), count), role);
  HeadShape shape = HeadShape::of(call.shape(input), role);
  if (const int64_t stated = call.node().get<int64_t>(count, 0); stated != 0)
    shape.heads =
        unify(shape.heads, stated, count, " is ", stated, ", but ", role, " has ", shape.heads, " heads");
  return shape;
}

AttentionShape attention_sizes(const ShapeCall& call) {
  require(call.rank(query) == 3 || call.rank(query) == 4, "the query must have rank 3 or 4, not the shape ",
          call.shape(query));
  AttentionShape sizes(head_shape(call, query, "q_num_heads", "the query"),
                       head_shape(call, key, "kv_num_heads", "the key"),
                       head_shape(call, value, "kv_num_heads", "the value"));
  if (has_pair(call.node(), past_key, "past_key and past_value"))
    sizes.keys = sizes.keys + sizes.cached_tokens(call.shape(past_key), call.shape(past_value));
  return sizes;
}

void check_mask(const ShapeCall& call, const AttentionShape& sizes) {
  Dims mask = call.shape(attn_mask);
  if (pads_masks(call.node()) && !mask.empty() && !below(sizes.keys, mask.back())) mask.back() = sizes.keys;
  in_context([] { return "attn_mask"; }, [&] { check_broadcasts_to(mask, sizes.scores()); });
}

void attention_shape(ShapeCall& call) {
  const AttentionShape sizes = attention_sizes(call);
  if (call.has_input(attn_mask)) check_mask(call, sizes);
  if (call.has_input(nonpad_kv_seqlen))
    check_shape(call.shape(nonpad_kv_seqlen), {sizes.batch}, "nonpad_kv_seqlen");
  const int64_t mode = call.node().get<int64_t>("qk_matmul_output_mode");
  require(mode >= 0 && mode <= 3, "qk_matmul_output_mode must be 0, 1, 2 or 3, not ", mode);
  softmax_precision(call.node());
  call.set_shape(result, call.rank(query) == 3 ? sizes.joined_result() : sizes.result());
  call.set_shape(present_key, sizes.key_cache());
  call.set_shape(present_value, sizes.value_cache());
  call.set_shape(qk_matmul_output, sizes.scores());
}

Dim attention_work(const ShapeCall& call) { return attention_sizes(call).multiply_adds(); }

Tensor mask_bias(const KernelCall& call, ElementType type, int64_t keys) {
  Tensor mask = call.input(attn_mask);
  if (mask.type() == ElementType::boolean) {
    Tensor numbers = call.temporary(ElementType::float32, mask.shape());
    map_elements<bool>(call, {&mask}, numbers, [](bool seen) { return seen ? 0.0F : minus_infinity; });
    mask = std::move(numbers);
  }
  mask = temporary_as(call, mask, type);
  if (!pads_masks(call.node()) || mask.rank() == 0 || mask.dim(-1) >= keys) return mask;
  Shape rest = mask.shape();
  rest.back() = keys - rest.back();
  const std::array parts{mask, expanded(call, converted(Tensor::scalar(minus_infinity), type), rest)};
  return concatenated(call, parts, mask.rank() - 1);
}

// May be false of finite elements too, if their sum overflows.
bool is_surely_finite(const KernelCall& call, const Tensor& tensor) {
  bool finite = false;
  dispatch(floats, tensor.type(), [&]<class T>() {
    T sum = 0;
    call.build().loops<T>().vectors.reduce(tuned::Reduction::sum, {1, tensor.size(), 1},
                                           tensor.values<T>().data(), &sum, call.team());
    finite = std::isfinite(sum);
  });
  return finite;
}

// `attention.visible` as a bias of 0 and -infinity.
Tensor hiding_bias(const KernelCall& call, const Attention& attention) {
  const int64_t queries = attention.queries.length();
  const int64_t keys = attention.keys.length();
  Tensor bias = call.temporary(ElementType::float32, {attention.queries.batch(), 1, queries, keys});
  const std::span<float> elements = bias.writable<float>();
  for (int64_t row = 0; row * keys < bias.size(); ++row) {
    const int64_t end = attention.visible(row / queries, row % queries).end;
    for (int64_t j = 0; j < keys; ++j) elements[row * keys + j] = j < end ? 0 : minus_infinity;
  }
  return temporary_as(call, bias, attention.queries.tensor.type());
}

// The specification adds -infinity to the scores of later keys and of padding. To skip those keys instead is
// the same, unless the scores are a result or a NaN would have come through.
void hide_keys(const KernelCall& call, Attention& attention) {
  const int64_t queries = attention.queries.length();
  const int64_t keys = attention.keys.length();
  const int64_t past = call.has_input(past_key) ? call.input(past_key).dim(2) : 0;
  const bool causal = call.node().flag("is_causal");
  const Ints lengths = call.has_input(nonpad_kv_seqlen) ? to_ints(call.input(nonpad_kv_seqlen)) : Ints();
  if (lengths.empty() && !(causal && past < keys - 1)) return;

  attention.visible = [=](int64_t item, int64_t position) {
    const int64_t length = lengths.empty() ? keys : std::clamp<int64_t>(lengths[item], 0, keys);
    const int64_t earlier = lengths.empty() || past > 0 ? past : length - queries;
    return KeyRange{0, causal ? std::clamp<int64_t>(earlier + position + 1, 0, length) : length};
  };
  if (!call.has_output(qk_matmul_output) && is_surely_finite(call, attention.keys.tensor) &&
      is_surely_finite(call, attention.values.tensor))
    return;
  attention.biases.push_back(hiding_bias(call, attention));
  attention.visible = nullptr;
}

// Zeroes the result, and the recorded probabilities, of each query from which all keys are hidden.
template <class T>
void clear_blind_queries(const Attention& attention, Heads y) {
  const Shape shape{y.batch(), y.count(), y.length(), attention.keys.length()};
  std::vector<Ints> strides;
  for (const Tensor& bias : attention.biases) strides.push_back(broadcast_strides(bias.shape(), shape));
  const auto is_masked = [&](const Ints& place) {
    for (size_t i = 0; i < strides.size(); ++i) {
      const int64_t offset = std::inner_product(place.begin(), place.end(), strides[i].begin(), int64_t{0});
      if (attention.biases[i].values<T>()[offset] == minus_infinity) return true;
    }
    return false;
  };
  const Shape rows{shape[0], shape[1], shape[2], 1};
  Ints place(4);
  for (int64_t row = 0, count = element_count(rows); row < count; ++row, next_index(place, rows)) {
    const int64_t end = attention.visible ? attention.visible(place[0], place[2]).end : shape[3];
    while (place[3] < end && is_masked(place)) ++place[3];
    if (std::exchange(place[3], 0) < end) continue;
    std::fill_n(y.writable_at<T>(place[0], place[1], place[2]), y.size(), 0);
    if (attention.record && attention.stage == ScoreStage::normalized)
      std::ranges::fill(attention.record->writable<T>().subspan(row * shape[3], shape[3]), 0);
  }
}

// All steps run in the widest of the types that the node names.
ElementType working_type(const KernelCall& call) {
  const bool wide = call.input(value).type() == ElementType::float64 ||
                    softmax_precision(call.node()) == ElementType::float64;
  return wide ? ElementType::float64 : call.input(query).type();
}

void attention_kernel(KernelCall& call) {
  const Node& node = call.node();
  const ElementType type = working_type(call);
  const int64_t heads = node.get<int64_t>("q_num_heads", 0);
  const auto with_past = [&](Input recent, Input past, Output present) {
    const Heads given = Heads::by_rank(call.input(recent), node.get<int64_t>("kv_num_heads", 0));
    const Heads all = update_cache(call, optional_input(call, past), given, present);
    return Heads{temporary_as(call, all.tensor, type), all.view};
  };
  Attention attention{.queries = Heads::by_rank(temporary_as(call, call.input(query), type), heads),
                      .keys = with_past(key, past_key, present_key),
                      .values = with_past(value, past_value, present_value),
                      .softcap = node.get<float>("softcap"),
                      .stage = static_cast<ScoreStage>(node.get<int64_t>("qk_matmul_output_mode"))};
  if (const auto* scale = node.find<float>("scale")) attention.scale = *scale;
  if (call.has_input(attn_mask)) attention.biases.push_back(mask_bias(call, type, attention.keys.length()));
  hide_keys(call, attention);

  Tensor scores;
  if (call.has_output(qk_matmul_output)) {
    scores = call.temporary(type, call.output_shape(qk_matmul_output));
    attention.record = &scores;
  }
  const Tensor y = call.temporary(type, call.output_shape(result));
  attend(call, attention, Heads::by_rank(y, heads));
  if (y.size() > 0 || (scores && scores.size() > 0))
    dispatch(floats, type, [&]<class T>() { clear_blind_queries<T>(attention, Heads::by_rank(y, heads)); });
  call.set_output(result, y);
  if (scores) call.set_output(qk_matmul_output, scores);
}

}  // namespace

Operators standard_attention_operators() {
  return {
      {.name = "Attention",
       .shape = attention_shape,
       .kernel = attention_kernel,
       .multiply_adds = attention_work},
  };
}

}  // namespace onnxhone
