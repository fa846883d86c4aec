#include "optimizer/rules/weights/layer.h"

#include "kernels/reduction/batch_normalization.h"
#include "optimizer/digits.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

// The weight of a Conv is [out, in / groups, ...], and that of a ConvTranspose [in, out / groups, ...].
std::optional<WeightedLayer> convolution(const Node& node, const Tensor& weight) {
  const int64_t groups = node.get<int64_t>("group", 1);
  if (weight.rank() < 3 || groups < 1 || weight.dim(0) % groups != 0) return std::nullopt;
  const Channels whole{weight.dim(0), 1, 0};
  const Channels grouped{weight.dim(1) * groups, 1, 1, groups};
  return node.is(Op::Conv) ? WeightedLayer{node, whole, grouped} : WeightedLayer{node, grouped, whole};
}

std::optional<WeightedLayer> product(const Node& node, const Tensor& weight) {
  if (weight.rank() < 2) return std::nullopt;
  int64_t rows = weight.rank() - 2;
  int64_t columns = weight.rank() - 1;
  if (node.flag("transB")) std::swap(rows, columns);
  return WeightedLayer{node,
                       {weight.dim(columns), *node.output().rank() - 1, columns},
                       Channels{weight.dim(rows), node.flag("transA") ? 0 : *node.input(0).rank() - 1, rows}};
}

// Some weights broadcast, span several axes or belong to groups. Those are left out.
std::optional<WeightedLayer> normalization(const Node& node, const Tensor& weight, int64_t axis) {
  const Dims& shape = *node.output().shape();
  if (axis < 0 || axis >= std::ssize(shape) || weight.rank() != 1 || shape[axis] != weight.size())
    return std::nullopt;
  // The parameters of a BatchNormalization may have fewer digits than its data, and would round a new factor.
  if (digits(weight.type()) < digits(node.output().element_type())) return std::nullopt;
  if (node.has_input(2) && !have_same_shape(node.input(1), node.input(2))) return std::nullopt;
  return WeightedLayer{node, {weight.size(), axis, 0}};
}

std::optional<WeightedLayer> without_bias(const Node& node) {
  const Tensor* weight = node.has_input(0) && node.has_input(1) ? node.input(1).constant() : nullptr;
  if (!weight || weight->size() == 0 || !is_ordinary_float(weight->type()) || !node.input(0).shape() ||
      !node.output().shape())
    return std::nullopt;
  switch (node.op()) {
    case Op::Conv:
    case Op::ConvTranspose: return convolution(node, *weight);
    case Op::Gemm:
    case Op::MatMul: return product(node, *weight);
    case Op::BatchNormalization: return is_training(node) ? std::nullopt : normalization(node, *weight, 1);
    case Op::GroupNormalization:
    case Op::InstanceNormalization: return normalization(node, *weight, 1);
    case Op::LayerNormalization:
    case Op::RMSNormalization: return normalization(node, *weight, *node.output().rank() - 1);
    default: return std::nullopt;
  }
}

std::optional<WeightedLayer> as_layer(const Node& node) {
  std::optional<WeightedLayer> layer = without_bias(node);
  if (!layer || !node.has_input(2)) return layer;
  layer->bias = &node.input(2);
  return layer->bias->constant() ? layer : std::nullopt;
}

}  // namespace

std::optional<WeightedLayer> layer_starting_at(const Node& node) {
  std::optional<WeightedLayer> layer = as_layer(node);
  const Node* add = layer && layer->lacks_bias_input() ? node.output().sole_reader() : nullptr;
  if (!add || !add->is(Op::Add) || &add->graph() != &node.graph()) return layer;
  const std::optional<ChannelStep> step = as_channel_step(*add);
  if (!step) return layer;
  const Value& bias = split_off_constant(*add)->constant;
  if (bias.constant()->size() == 1 || bias.constant()->size() == bias.constant()->dim(-1)) {
    layer->bias_add = add;
    layer->bias = &bias;
  }
  return layer;
}

std::optional<WeightedLayer> layer_ending_in(const Value& result) {
  const Node* last = result.producer();
  if (!last || result.index() != 0) return std::nullopt;
  if (!last->is(Op::Add)) return as_layer(*last);
  const std::optional<WithConstant> operands = split_off_constant(*last);
  const Node* first = operands ? operands->variable.producer() : nullptr;
  std::optional<WeightedLayer> layer = first ? layer_starting_at(*first) : std::nullopt;
  return layer && layer->bias_add == last ? layer : std::nullopt;
}

const Value& rebuilt(Patch& patch, const WeightedLayer& layer, const Value& x, const Value& weight,
                     const Value* bias) {
  if (layer.lacks_bias_input()) {
    const bool is_same = &x == &layer.x() && &weight == &layer.weight();
    const Value& product = (is_same ? layer.node : patch.copy(layer.node, {x, weight})).output();
    if (!bias) return product;
    return layer.bias_add ? patch.copy(*layer.bias_add, {product, bias}).output()
                          : patch.add(Op::Add, {product, bias});
  }
  Values inputs = layer.node.inputs();
  inputs.resize(std::max(layer.node.input_count(), 3));
  inputs[0] = &x;
  inputs[1] = &weight;
  inputs[2] = bias;
  return (bias == layer.bias ? patch.copy(layer.node, inputs) : patch.copy(layer.node, inputs, {}, {"beta"}))
      .output();
}

}  // namespace onnxhone
