// (x W + b) V + c  ->  x (W V) + (b V + c)
#include "optimizer/rules/weights/layer_chains.h"

#include "ir/convert.h"
#include "optimizer/rules/weights/family.h"
#include "optimizer/rules/weights/layer_arithmetic.h"

namespace onnxhone {
namespace {

bool is_dense(const WeightedLayer& layer) { return layer.in && layer.weight().rank() == 2; }

bool is_ungrouped_conv(const WeightedLayer& layer) {
  return layer.node.is(Op::Conv) && layer.in->groups == 1;
}

const Value& reshaped(Patch& patch, const Value& x, const Shape& shape) {
  return patch.add(Op::Reshape, {x}, {{"shape", shape}});
}

// The weight of a layer that only mixes channels, with a row for each of `rows`.
const Value& mixing_matrix(Patch& patch, const WeightedLayer& layer, const Channels& rows) {
  const Tensor& weight = *layer.weight().constant();
  const Value& factor = scaled(patch, layer.weight(), layer.node.get<float>("alpha", 1));
  const Shape shape{weight.dim(0), weight.dim(1)};
  const Value& matrix = reshaped(patch, factor, shape);
  return rows.weight_axis == 0 ? matrix : patch.add(Op::Transpose, {matrix});
}

// The weight of `layer`, where `mixer` turns its `old_channels` into `new_channels`.
const Value& mixed_weight(Patch& patch, const WeightedLayer& layer, const Channels& old_channels,
                          const WeightedLayer& mixer, const Channels& new_channels) {
  Shape shape = layer.weight().constant()->shape();
  const auto [outer, size, inner] = split_at(shape, old_channels.weight_axis);
  const Value& matrix = mixing_matrix(patch, mixer, new_channels);
  // Each form is one product of matrices, or few.
  const Value& mixed =
      inner == 1 ? patch.add(Op::MatMul, {reshaped(patch, layer.weight(), {outer, size}),
                                          patch.add(Op::Transpose, {matrix})})
                 : patch.add(Op::MatMul, {matrix, reshaped(patch, layer.weight(), {outer, size, inner})});
  shape[old_channels.weight_axis] = new_channels.count;
  const Value& weight = reshaped(patch, mixed, shape);
  patch.require_finite(weight);
  return weight;
}

bool bias_has_rows(const WeightedLayer& layer) {
  const Tensor* bias = layer.bias ? layer.bias->constant() : nullptr;
  return bias && bias->size() != 1 && bias->size() != bias->dim(-1);
}

// b V + c is what the second Gemm makes of b.
const Value& merged_rows(Patch& patch, const WeightedLayer& first, const WeightedLayer& second) {
  const Value& rows = scaled(patch, *first.bias, first.node.get<float>("beta", 1));
  const Ints repeats{1, first.out.count / first.bias->constant()->dim(1)};
  const Value& bias = patch.copy(second.node, 0, patch.add(Op::Tile, {rows, patch.ints(repeats)})).output();
  patch.require_finite(bias);
  return bias;
}

// b V + c. Null if neither layer has a bias.
const Value* merged_bias(Patch& patch, const WeightedLayer& first, const WeightedLayer& second) {
  if (!first.bias)
    return second.bias ? &scaled(patch, *second.bias, second.node.get<float>("beta", 1)) : nullptr;
  if (bias_has_rows(first)) return &merged_rows(patch, first, second);
  Numbers shift = to_doubles(*first.bias->constant());
  for (double& number : shift) number *= first.node.get<float>("beta", 1);
  return &bias_for_shifted_input(patch, second, shift);
}

// A copy of `kept`, which is one of the two, with the weight that does the work of both.
const Value& merged_layer(Patch& patch, const WeightedLayer& first, const WeightedLayer& second,
                          WeightedLayer kept, const Value& weight) {
  require(!product_would_cancel(first, second), "scaling the first bias would cost too many digits");
  // So that the bias counts as new, even if both layers had this one.
  kept.bias = nullptr;
  return rebuilt(patch, kept, first.x(), weight, merged_bias(patch, first, second));
}

Outcome merge_linear_layers(const Node& node, Patch& patch) {
  const std::optional<WeightedLayer> first = layer_ending_in(node.input(0));
  const std::optional<WeightedLayer> second = first ? layer_starting_at(node) : std::nullopt;
  if (!second) return no_match;
  const bool are_dense = is_dense(*first) && is_dense(*second) && !node.flag("transA");
  const bool are_convs = is_ungrouped_conv(*first) && is_ungrouped_conv(*second);
  const bool keeps_first = are_dense || (are_convs && is_pointwise(node));
  if (!keeps_first && !(are_convs && is_pointwise(first->node))) return no_match;
  if (!first->result().sole_reader()) return declined("the first layer's result has another reader");
  if (is_half(node.output().element_type())) return declined("the product of the weights would lose digits");
  if (is_costly_to_change(first->weight()) || is_costly_to_change(second->weight()))
    return declined("the weights are shared, so the file would grow");

  const Value& weight = keeps_first ? mixed_weight(patch, *first, first->out, *second, second->out)
                                    : mixed_weight(patch, *second, *second->in, *first, *first->in);
  // Each weight costs a multiply-add at each position.
  if (element_count(weight.type().static_shape().value()) >
      first->weight().constant()->size() + second->weight().constant()->size())
    return declined("one layer would be more work than the two");
  if (bias_has_rows(*first)) return declined("the first bias differs from row to row");
  return patch.replace(second->result(),
                       merged_layer(patch, *first, *second, keeps_first ? *first : *second, weight));
}

}  // namespace

const Value& merged_products(Patch& patch, const WeightedLayer& first, const WeightedLayer& second) {
  return merged_layer(patch, first, second, first, mixed_weight(patch, first, first.out, second, second.out));
}

Rules layer_chain_rules() {
  return {{"merge-linear-layers",
           "two of Gemm and MatMul, or a Conv and a pointwise Conv -> one, where that is no more work",
           {Op::Conv, Op::Gemm, Op::MatMul},
           merge_linear_layers,
           Stage::simplify,
           Accuracy::rounding}};
}

}  // namespace onnxhone
