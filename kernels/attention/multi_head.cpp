// Attention and MultiHeadAttention of com.microsoft. The first also projects its input to queries, keys and
// values.
#include <array>
#include <limits>
#include <utility>

#include "ir/convert.h"
#include "kernels/attention/attend.h"
#include "kernels/attention/family.h"
#include "kernels/attention/shapes.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/math/elementwise.h"
#include "kernels/operands.h"

namespace onnxhone {
namespace {

// Both operators take attention_bias as input 5.
constexpr int attention_bias = 5;

// A mask of rank 2 or 3 is positive for the keys that are seen. One of rank 1 begins with the end of those
// keys for each item of the batch. If it has two entries per item, the starts follow. With 3 * batch + 2, the
// rest repeats the ends as running sums.
void check_masks(const ShapeCall& call, int mask, const AttentionShape& sizes) {
  if (call.has_input(attention_bias)) {
    require(call.rank(attention_bias) == 4, "attention_bias must have rank 4, not the shape ",
            call.shape(attention_bias));
    in_context([] { return "attention_bias"; },
               [&] { check_broadcasts_to(call.shape(attention_bias), sizes.scores()); });
  }
  if (!call.has_input(mask)) return;
  const Dims& shape = call.shape(mask);
  if (shape.size() == 4) unsupported("a mask of rank 4 is not supported");
  if (shape.size() == 1) {
    require(!differ(shape[0], sizes.batch) || !differ(shape[0], sizes.batch * 2) ||
                !differ(shape[0], sizes.batch * 3 + 2),
            "a mask of the shape ", shape, " does not fit a batch of ", sizes.batch);
  } else if (shape.size() == 2) {
    in_context([] { return "the mask"; }, [&] { check_broadcasts_to(shape, Dims{sizes.batch, sizes.keys}); });
  } else {
    check_shape(shape, {sizes.batch, sizes.queries, sizes.keys}, "the mask");
  }
}

// Sets the elements of `bias`, [batch, 1, rows, keys], that the mask hides to `filter`, and the others to 0.
void apply_mask(const KernelCall& call, const Tensor& mask, float filter, Tensor& bias) {
  const int64_t batch = bias.dim(0);
  const int64_t keys = bias.dim(3);
  if (mask.rank() > 1) {
    const Tensor seen = temporary_as(call, mask, ElementType::int64)
                            .reshaped({mask.dim(0), 1, mask.rank() == 3 ? mask.dim(1) : 1, mask.dim(-1)});
    return map_elements<int64_t>(call, {&seen}, bias, [=](int64_t flag) { return flag > 0 ? 0.0F : filter; });
  }
  const Ints bounds = to_ints(mask);
  const std::span<float> elements = bias.writable<float>();
  for (int64_t row = 0; row < batch * bias.dim(2); ++row) {
    const int64_t item = row / bias.dim(2);
    const int64_t begin = mask.size() == 2 * batch ? bounds[batch + item] : 0;
    const int64_t end = bounds[item];
    require(begin >= 0 && end >= 0, "the mask holds the negative position ", std::min(begin, end));
    for (int64_t j = 0; j < keys; ++j) elements[row * keys + j] = j >= begin && j < end ? 0 : filter;
  }
}

// The mask and `unidirectional` as one bias. Both are finite, so a query that sees no key still has a result.
// The last query sees all keys, even where there are more new keys than queries.
Tensor mask_bias(const KernelCall& call, const Tensor& mask, const Attention& attention, int64_t past) {
  const bool causal = call.node().flag("unidirectional");
  const int64_t rows = causal || (mask && mask.rank() == 3) ? attention.queries.length() : 1;
  const int64_t keys = attention.keys.length();
  Tensor bias = call.temporary(ElementType::float32, {mask ? attention.queries.batch() : 1, 1, rows, keys});
  const std::span<float> elements = bias.writable<float>();
  if (mask && !elements.empty()) {
    apply_mask(call, mask, call.node().get<float>("mask_filter_value", -10000), bias);
  } else {
    std::ranges::fill(elements, 0);
  }
  for (int64_t row = 0; causal && row * keys < bias.size(); ++row) {
    const int64_t end = row % rows == rows - 1 ? keys : std::min(past + row % rows + 1, keys);
    std::ranges::fill(elements.subspan(row * keys + end, keys - end), std::numeric_limits<float>::lowest());
  }
  return temporary_as(call, bias, attention.queries.tensor.type());
}

// Completes `attention`, whose keys begin with `past` cached ones, and computes result 0.
void attend_masked(KernelCall& call, Attention attention, int mask, int64_t past) {
  attention.scale = contrib_scale(call.node());
  if (call.has_input(attention_bias)) attention.biases.push_back(call.input(attention_bias));
  if (call.has_input(mask) || call.node().flag("unidirectional"))
    attention.biases.push_back(mask_bias(call, optional_input(call, mask), attention, past));
  attend(call, attention, Heads::split(call.output(0), attention.queries.count()));
}

namespace projecting {

enum Input { input, weights, bias, mask_index, past };

// The columns of the weights that make the queries, the keys and the values.
Dims hidden_sizes(const Node& node, const Dim& columns) {
  const auto* stated = node.find<Ints>("qkv_hidden_sizes");
  if (!stated) {
    require(columns.constant().value_or(0) % 3 == 0, "the ", columns,
            " columns of the weights do not split in three");
    return Dims(3, floor_div(columns, 3));
  }
  require(stated->size() == 3 && std::ranges::min(*stated) > 0,
          "qkv_hidden_sizes must be three positive sizes, not ", *stated);
  const Dims sizes = to_dims(*stated);
  unify(sizes[0] + sizes[1] + sizes[2], columns, "qkv_hidden_sizes is ", sizes, ", but the weights have ",
        columns, " columns");
  return sizes;
}

AttentionShape sizes_of(const ShapeCall& call) {
  const Dims& x = call.shape(input);
  const Dims& w = call.shape(weights);
  require(x.size() == 3 && w.size() == 2,
          "the input and the weights must have ranks 3 and 2, not the shapes ", x, " and ", w);
  check_shape(w, {x[2], w[1]}, "the weights");
  if (call.has_input(bias)) check_shape(call.shape(bias), {w[1]}, "the bias");
  const int64_t heads = head_count(call.node(), "num_heads");
  const Dims hidden = hidden_sizes(call.node(), w[1]);
  AttentionShape sizes(HeadShape::split({x[0], x[1], hidden[0]}, heads, "the query"),
                       HeadShape::split({x[0], x[1], hidden[1]}, heads, "the key"),
                       HeadShape::split({x[0], x[1], hidden[2]}, heads, "the value"));
  if (call.has_input(past) || call.node().has_output(1))
    unify(sizes.key_size, sizes.value_size, "past and present need keys and values of one size");
  if (call.has_input(past)) {
    const Dim tokens = call.rank(past) == 5 ? call.shape(past)[3] : Dim::unknown();
    check_shape(call.shape(past), {2, sizes.batch, heads, tokens, sizes.key_size}, "past");
    sizes.keys = sizes.keys + tokens;
  }
  return sizes;
}

void shape(ShapeCall& call) {
  const Node& node = call.node();
  allow_attributes(node, {"do_rotary", "mask_filter_value", "num_heads", "past_present_share_buffer",
                          "qkv_hidden_sizes", "rotary_embedding_dim", "scale", "unidirectional"});
  refuse_flags(node, {"do_rotary", "past_present_share_buffer", "rotary_embedding_dim"});
  refuse_inputs(node, 6, {"past_sequence_length"});
  check_arity(node, {.required = {input, weights}, .most_inputs = 7, .most_outputs = 2});
  check_floats(call, {input, weights, bias, past, attention_bias});
  check_integers(call, {mask_index});
  const AttentionShape sizes = sizes_of(call);
  check_masks(call, mask_index, sizes);
  call.set_shape(0, sizes.joined_result());
  call.set_shape(1, Dims{2, sizes.batch, sizes.heads, sizes.keys, sizes.key_size});
}

Dim work(const ShapeCall& call) {
  return product(call.shape(input)) * call.shape(weights)[1] + sizes_of(call).multiply_adds();
}

// Puts the past keys and values before those of `attention`, and gives the whole as result 1.
void update_present(KernelCall& call, Attention& attention, int64_t cached) {
  const int64_t tokens = attention.keys.length();
  Shape half = attention.keys.view.shape;
  half[2] = checked_add(cached, tokens);
  Tensor present = call.temporary(attention.keys.tensor.type(), {2, half[0], half[1], half[2], half[3]});
  if (call.has_input(past)) {
    copy_view(call, call.input(past), View::whole(call.input(past).shape()), present,
              View::whole(present.shape()).sliced(3, 0, cached));
  }
  for (int64_t first = 0; Heads* recent : {&attention.keys, &attention.values}) {
    Heads all = Heads::of(present.part(std::exchange(first, element_count(half)), half));
    copy_view(call, recent->tensor, recent->view, all.tensor, all.view.sliced(2, cached, tokens));
    *recent = std::move(all);
  }
  if (call.has_output(1)) call.set_output(1, present);
}

void kernel(KernelCall& call) {
  const Tensor projected = multiply(call, {.a = call.input(input),
                                           .b = call.input(weights),
                                           .addend = optional_input(call, bias),
                                           .b_input = weights});
  const int64_t heads = call.node().get<int64_t>("num_heads");
  const Ints hidden = *to_constants(hidden_sizes(call.node(), projected.dim(2)));
  Attention attention{.queries = Heads::split(projected, heads, 0, hidden[0]),
                      .keys = Heads::split(projected, heads, hidden[0], hidden[1]),
                      .values = Heads::split(projected, heads, hidden[0] + hidden[1], hidden[2])};
  const int64_t cached = call.has_input(past) ? call.input(past).dim(3) : 0;
  if (call.has_input(past) || call.has_output(1)) update_present(call, attention, cached);
  attend_masked(call, std::move(attention), mask_index, cached);
}

}  // namespace projecting

namespace multi_head {

enum Input { query, key, value, bias, key_padding_mask, past_key = 6, past_value };
enum Output { result, present_key, present_value, qk };

// Of [batch, length, heads, parts, size], which packs the queries, keys and values, or the last two.
HeadShape packed_shape(const Dims& shape, int64_t heads, int64_t parts, std::string_view role) {
  require(shape.size() == 5, role, " must have rank 5, not the shape ", shape);
  check_shape(shape, {shape[0], shape[1], heads, parts, shape[4]}, role);
  return {shape[0], heads, shape[1], shape[4]};
}

Heads packed_part(const Tensor& packed, int64_t part) {
  const Ints strides = strides_of(packed.shape());
  return {packed,
          {.shape = {packed.dim(0), packed.dim(2), packed.dim(1), packed.dim(4)},
           .strides = {strides[0], strides[2], strides[1], 1},
           .offset = part * packed.dim(4)}};
}

AttentionShape recent_sizes(const ShapeCall& call) {
  const int64_t heads = head_count(call.node(), "num_heads");
  if (!call.has_input(key)) {
    require(!call.has_input(value), "a value needs a key");
    const HeadShape all = packed_shape(call.shape(query), heads, 3, "a query without a key");
    return {all, all, all};
  }
  const HeadShape queries = HeadShape::split(call.shape(query), heads, "the query");
  if (!call.has_input(value)) {
    if (call.has_input(bias)) unsupported("a bias for packed keys and values is not supported");
    const HeadShape both = packed_shape(call.shape(key), heads, 2, "a key without a value");
    return {queries, both, both};
  }
  if (call.rank(key) != 4) {
    return {queries, HeadShape::split(call.shape(key), heads, "the key"),
            HeadShape::split(call.shape(value), heads, "the value")};
  }
  const HeadShape keys = HeadShape::of(call.shape(key), "the key");
  unify(keys.heads, heads, "num_heads is ", heads, ", but the key has ", keys.heads, " heads");
  return {queries, keys, HeadShape::of(call.shape(value), "the value")};
}

AttentionShape sizes_of(const ShapeCall& call) {
  AttentionShape sizes = recent_sizes(call);
  if (has_pair(call.node(), past_key, "past_key and past_value"))
    sizes.keys = sizes.keys + sizes.cached_tokens(call.shape(past_key), call.shape(past_value));
  return sizes;
}

void shape(ShapeCall& call) {
  allow_attributes(call.node(), {"mask_filter_value", "num_heads", "scale", "unidirectional"});
  refuse_inputs(call.node(), 8, {"past_sequence_length", "cache_indirection"});
  check_arity(call.node(), {.most_inputs = 10, .most_outputs = 4});
  check_floats(call, {query, key, value, bias, attention_bias, past_key, past_value});
  check_integers(call, {key_padding_mask});
  const AttentionShape sizes = sizes_of(call);
  if (call.has_input(bias))
    check_shape(call.shape(bias), {sizes.heads * (sizes.key_size * 2 + sizes.value_size)}, "the bias");
  check_masks(call, key_padding_mask, sizes);
  call.set_shape(result, sizes.joined_result());
  call.set_shape(present_key, sizes.key_cache());
  call.set_shape(present_value, sizes.value_cache());
  call.set_shape(qk, sizes.scores());
  // The scores have a type of their own, which only the model tells.
  if (call.node().has_output(qk) && call.node().output(qk).stored.type) {
    const ElementType stated = call.node().output(qk).stored.type->element;
    if (is_ordinary_float(stated)) call.set_element_type(qk, stated);
  }
}

Dim work(const ShapeCall& call) { return sizes_of(call).multiply_adds(); }

// The queries, keys and values.
std::array<Heads, 3> operands(const KernelCall& call) {
  const Tensor& q = call.input(query);
  if (!call.has_input(key)) return {packed_part(q, 0), packed_part(q, 1), packed_part(q, 2)};
  const int64_t heads = call.node().get<int64_t>("num_heads");
  const Tensor& k = call.input(key);
  if (!call.has_input(value)) return {Heads::split(q, heads), packed_part(k, 0), packed_part(k, 1)};
  return {Heads::split(q, heads), Heads::by_rank(k, heads), Heads::by_rank(call.input(value), heads)};
}

// Keys and values of rank 4 come from a cache, and have had their part of the bias.
void add_bias(const KernelCall& call, std::span<Heads> parts) {
  const bool cached = call.has_input(key) && call.input(key).rank() == 4;
  for (int64_t first = 0; Heads& part : parts.first(cached ? 1 : 3)) {
    const Tensor addend = call.input(bias).part(first, {part.count(), 1, part.size()});
    first += addend.size();
    Tensor sum = call.temporary(addend.type(), part.view.shape);
    apply_tuned(call, tuned::Binary::add, part.dense(call), addend, sum);
    part = Heads::of(std::move(sum));
  }
}

void kernel(KernelCall& call) {
  std::array<Heads, 3> parts = operands(call);
  if (call.has_input(bias)) add_bias(call, parts);
  Tensor scores =
      call.has_output(qk) ? call.temporary(call.input(query).type(), call.output_shape(qk)) : Tensor();
  attend_masked(call,
                {.queries = parts[query],
                 .keys = update_cache(call, optional_input(call, past_key), parts[key], present_key),
                 .values = update_cache(call, optional_input(call, past_value), parts[value], present_value),
                 .record = scores ? &scores : nullptr,
                 .stage = ScoreStage::biased},
                key_padding_mask, call.has_input(past_key) ? call.input(past_key).dim(2) : 0);
  if (scores) call.set_output(qk, scores);
}

}  // namespace multi_head
}  // namespace

Operators multi_head_operators() {
  return in_microsoft_domain({
      {.name = "Attention",
       .shape = projecting::shape,
       .kernel = projecting::kernel,
       .traits = Trait::reads_stored_weight,
       .multiply_adds = projecting::work},
      {.name = "MultiHeadAttention",
       .shape = multi_head::shape,
       .kernel = multi_head::kernel,
       .multiply_adds = multi_head::work},
  });
}

}  // namespace onnxhone
