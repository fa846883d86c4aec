// Softmax(mask(cap(scale * Q K^T))) V  ->  Attention(Q, K, V, mask)
#include <cmath>

#include "kernels/movement/transpose.h"
#include "optimizer/match.h"
#include "optimizer/rules/attention/family.h"
#include "optimizer/rules/attention/mask.h"

namespace onnxhone {
namespace {

// What happens to the weights from the Softmax on.
struct Weighting {
  // The MatMul with the values.
  const Node* product = nullptr;
  bool zeroes_nan = false;
  std::vector<const Node*> nodes;
};

// Where(IsNaN(x), 0, x)
const Node* nan_guard(const Value& x) {
  for (const Use& use : x.uses()) {
    const Node& where = *use.node;
    if (!where.is(Op::Where) || use.index != 2 || !have_same_shape(x, where.output())) continue;
    const Node* test = where.input(0).producer_if(Op::IsNaN);
    if (test && &test->input(0) == &x && is_all(where.input(1), 0)) return &where;
  }
  return nullptr;
}

std::optional<Weighting> weighting_after(const Node& softmax) {
  Weighting weighting{.nodes = {&softmax}};
  for (;;) {
    const Value& weights = weighting.nodes.back()->output();
    const Node* guard = nan_guard(weights);
    const Node* reader = guard ? guard : weights.sole_reader();
    if (!reader) return std::nullopt;
    weighting.nodes.push_back(reader);
    weighting.zeroes_nan |= guard != nullptr;
    if (reader->is(Op::MatMul) && &reader->input(0) == &weights) {
      weighting.product = reader;
      return weighting;
    }
    const bool narrows = reader->is(Op::Cast) && weights.element_type() == ElementType::float32 &&
                         reader->output().element_type() == ElementType::float16;
    if (!guard && !narrows && (!is_reshaping(*reader) || before_restacking(reader->output()) != &weights))
      return std::nullopt;
  }
}

const Value& unscaled(const Value& x, double& scale) {
  const auto [value, factor] = as_scaled(x).value_or(Scaled{&x, 1});
  scale *= factor;
  return *value;
}

// K for K^T, stacked in any way. Null if that takes a Transpose that the graph did not have.
const Value* untransposed(Patch& patch, const Value& transposed) {
  const Value* x = &transposed;
  while (const Value* earlier = before_restacking(*x)) x = earlier;
  const Node* gather = x->producer_if(Op::Gather);
  if (gather && x->rank() == 4 && gather->input(1).rank() == 1 && gather->get<int64_t>("axis") == 1) {
    const Value* heads = untransposed(patch, gather->input(0));
    return heads && heads->rank() == 4 && stack_shape(*heads) == stack_shape(gather->input(0))
               ? &patch.copy(*gather, 0, *heads).output()
               : nullptr;
  }
  const Node* transpose = x->producer_if(Op::Transpose);
  if (!transpose && !x->constant()) return nullptr;
  Ints order = transpose ? permutation(Query(*transpose)) : count_up(*x->rank());
  std::swap(order.end()[-1], order.end()[-2]);
  const Value& source = transpose ? transpose->input(0) : *x;
  return std::ranges::is_sorted(order) ? &source : &patch.add(Op::Transpose, {source}, {{"perm", order}});
}

// The value that the Attention stands for: the product with the values, or that product as
// [batch, heads, ...] if the heads were folded into the batch for its sake.
const Value& result_of(const Node& product) {
  const Value& y = product.output();
  const Node* reader = y.sole_reader();
  if (y.rank() != 3 || !reader || !is_reshaping(*reader) || reader->output().rank() != 4) return y;
  const Value& unfolded = reader->output();
  const Value& values = product.input(1);
  const bool were_folded = before_restacking(unfolded) == &y && values.rank() == 3 &&
                           before_reshaping(values, joined(stack_shape(unfolded), matrix_shape(values)));
  return were_folded ? unfolded : y;
}

// The stack that an operand of `product` has in an Attention over `stack`. Nothing if it is broadcast in any
// other way than as the one head that all share.
std::optional<Dims> stack_in(const Dims& stack, const Node& product, int operand) {
  if (product.input(operand).rank() < 3 || product.output().rank() < 3) return std::nullopt;
  const Dims own = stack_shape(product.input(operand));
  const Dims whole = stack_shape(product.output());
  if (own == whole) return stack;
  const bool is_shared = operand == 1 && whole == stack && stack.size() == 2 && own == Dims{stack[0], 1};
  return is_shared ? std::optional(own) : std::nullopt;
}

// `inputs` are the queries, keys and values. Rank 3 makes one head each.
const Value& add_attention(Patch& patch, Values inputs, const Mask& mask, Attributes parameters) {
  const bool has_heads = inputs[0]->rank() == 4;
  if (!has_heads) parameters.insert(parameters.end(), {{"q_num_heads", 1}, {"kv_num_heads", 1}});
  if (mask.is_causal) parameters.push_back({"is_causal", 1});
  const bool needs_head_axis = !has_heads && mask.bias && mask.bias->rank() == 3;
  inputs.push_back(needs_head_axis ? &patch.add(Op::Unsqueeze, {mask.bias}, {{"axes", Ints{1}}}) : mask.bias);
  const Value& y = patch.add(Op::Attention, std::move(inputs), std::move(parameters));
  return mask.row_factors ? patch.add(Op::Mul, {y, mask.row_factors}) : y;
}

Outcome fuse(Patch& patch, Scores scores, const Weighting& weighting, Attributes parameters) {
  const Value& result = result_of(*weighting.product);
  if (result.rank() != 3 && result.rank() != 4)
    return declined("the products have neither rank 3 nor rank 4");
  const Dims stack = stack_shape(result);
  const std::optional<Dims> key_stack = stack_in(stack, *scores.product, 1);
  if (!key_stack || key_stack != stack_in(stack, *weighting.product, 1) ||
      !stack_in(stack, *scores.product, 0) || !stack_in(stack, *weighting.product, 0))
    return declined("the queries, keys and values are not shown to have the same batch and heads");

  const Value& q = unscaled(scores.product->input(0), scores.scale);
  const Value* k = untransposed(patch, unscaled(scores.product->input(1), scores.scale));
  const Value& v = weighting.product->input(1);
  if (!k) return declined("the keys come transposed");
  const Dims sizes{matrix_shape(q)[0], matrix_shape(*k)[0]};
  if (sizes[1] != matrix_shape(v)[0]) return declined("the keys are not shown to be as many as the values");
  if (!below(0, product(stack) * product(sizes)))
    return declined(
        "the batch or a sequence may be empty, which onnxruntime refuses; fix its size with --dim");
  if (!below(0, matrix_shape(q)[1] * matrix_shape(v)[1]))
    return declined("a head may be empty, which onnxruntime refuses; fix its size with --dim");
  const auto scale = static_cast<float>(scores.scale);
  const auto softcap = static_cast<float>(scores.softcap);
  if (!std::isnormal(scale) || (scores.softcap > 0 && !std::isnormal(softcap)))
    return declined("the scale does not fit a float");
  parameters.push_back({"scale", scale});
  if (softcap > 0) parameters.push_back({"softcap", softcap});

  const Shaper shaper(patch, {&q, &v});
  const Values inputs{&shaper.reshaped(q, joined(stack, matrix_shape(q))),
                      &shaper.reshaped(*k, joined(*key_stack, matrix_shape(*k))),
                      &shaper.reshaped(v, joined(*key_stack, matrix_shape(v)))};
  const Mask mask = make_mask(patch, shaper, scores, joined(stack, sizes), weighting.zeroes_nan);
  for (const Node* node : scores.nodes) patch.absorb(*node);
  for (const Node* node : weighting.nodes) patch.absorb(*node);
  if (!scores.shares_a_mask()) patch.require_no_more_nodes();
  return patch.replace(result, add_attention(patch, inputs, mask, std::move(parameters)));
}

Outcome fuse_attention(const Node& softmax, Patch& patch) {
  if (!patch.has(Op::Attention)) return no_match;
  const Node* cast = softmax.input(0).producer_if(Op::Cast);
  const Value& input = cast ? cast->input(0) : softmax.input(0);
  std::optional<Scores> scores = as_scores(input);
  if (!scores || input.rank() < 2) return no_match;
  const std::optional<Weighting> weighting = weighting_after(softmax);
  if (!weighting) return declined("the weights go elsewhere than into one product with values");
  if (resolve_axis(softmax.get<int64_t>("axis"), *input.rank()) != *input.rank() - 1)
    return declined("the Softmax does not run along the keys");

  if (patch.opset() > last_opset_with_attention_kernel)
    return declined("onnxruntime has no kernel for it after opset 24");

  const ElementType type = input.element_type();
  const ElementType precision = softmax.output().element_type();
  if (!is_fusable(type) || weighting->product->output().element_type() != type ||
      (precision != type && precision != ElementType::float32))
    return declined("runtimes have no kernel for these types");
  Attributes parameters;
  if (precision != type) parameters.push_back({"softmax_precision", static_cast<int64_t>(precision)});
  return fuse(patch, std::move(*scores), *weighting, std::move(parameters));
}

}  // namespace

Rules attention_core_rules() {
  return {{"fuse-attention",
           "Softmax(scale * q k^T + mask) v -> Attention(q, k, v, mask), also with a softcap or a Where",
           {Op::Softmax},
           fuse_attention,
           Stage::fuse,
           Accuracy::rounding}};
}

}  // namespace onnxhone
