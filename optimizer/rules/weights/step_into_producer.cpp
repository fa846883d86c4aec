// layer(x, W, b) * scale + shift  ->  layer(x, W * scale, b * scale + shift)
#include <cmath>

#include "ir/convert.h"
#include "optimizer/match.h"
#include "optimizer/rules/weights/channel_step.h"
#include "optimizer/rules/weights/family.h"

namespace onnxhone {
namespace {

const Value& cast(Patch& patch, const Value& x, ElementType type) {
  return x.element_type() == type ? x : patch.add(Op::Cast, {x}, {{"to", static_cast<int64_t>(type)}});
}

// Whether the largest weight of some channel would shrink to where float16 has fewer digits.
bool underflows(const Tensor& weight, int64_t axis, const std::vector<double>& scale) {
  constexpr double least_normal = 0x1p-14;
  if (weight.type() != ElementType::float16) return false;
  const AxisSplit split = split_at(weight.shape(), axis);
  std::vector<double> largest(split.size);
  for (int64_t i = 0; const double value : to_doubles(weight)) {
    double& peak = largest[i++ / split.inner % split.size];
    peak = std::max(peak, std::abs(value));
  }
  for (int64_t c = 0; c < split.size; ++c) {
    const double scaled = largest[c] * std::abs(scale.at(c));
    if (scaled > 0 && scaled < std::min(largest[c], least_normal)) return true;
  }
  return false;
}

// `axis` of the weight runs over the channels.
const Value& scaled_weight(Patch& patch, const Value& weight, int64_t axis, const ChannelStep& step) {
  Shape shape(*weight.rank(), 1);
  shape.at(axis) = std::ssize(step.scale);
  // A half-precision weight is rounded once, after the product.
  const ElementType wide = is_half(weight.element_type()) ? ElementType::float32 : weight.element_type();
  const Value& factors = patch.constant(converted(Tensor::of(shape, step.scale), wide));
  const Value& scaled =
      cast(patch, patch.add(Op::Mul, {cast(patch, weight, wide), factors}), weight.element_type());
  patch.require_finite(scaled);
  return scaled;
}

// The last axis of the bias runs over the channels. In float64, since the shift may all but cancel it.
const Value* stepped_bias(Patch& patch, const Node& layer, double bias_factor, const ChannelStep& step) {
  if (!layer.has_input(2) && !step.shifts()) return nullptr;
  const Value* bias = &patch.constant(Tensor::list(step.shift));
  if (layer.has_input(2)) {
    std::vector<double> factors = step.scale;
    for (double& factor : factors) factor *= bias_factor;
    const Value& wide = cast(patch, layer.input(2), ElementType::float64);
    bias = &patch.add(Op::Add, {patch.add(Op::Mul, {wide, patch.constant(Tensor::list(factors))}), bias});
  }
  bias = &cast(patch, *bias, step.x.element_type());
  patch.require_finite(*bias);
  return bias;
}

Outcome fold_channel_step(const Node& node, Patch& patch) {
  const auto is_layer = [](const Value* x) { return x->producer_if(Op::Conv) || x->producer_if(Op::Gemm); };
  if (std::ranges::none_of(node.inputs(), is_layer)) return no_match;
  const std::optional<ChannelStep> step = as_channel_step(node);
  if (!step || !is_layer(&step->x)) return no_match;
  const Node& layer = *step->x.producer();
  // Runtimes find a quantized layer by the DequantizeLinear of its weight, and want its bias quantized too.
  if (!layer.input(1).constant() || (layer.has_input(2) && !layer.input(2).constant())) {
    return declined("the weight or the bias is not constant");
  }
  if (!step->x.sole_reader()) return declined("the layer's result has another reader");

  const int64_t channel_axis = layer.is(Op::Gemm) && !layer.flag("transB") ? 1 : 0;
  if (underflows(*layer.input(1).constant(), channel_axis, step->scale))
    return declined("the new weights would be too small for float16");
  const Value& weight =
      step->scales() ? scaled_weight(patch, layer.input(1), channel_axis, *step) : layer.input(1);
  const Value* bias = stepped_bias(patch, layer, layer.get<float>("beta", 1), *step);
  return patch.replace(node, patch.copy(layer, {layer.input(0), weight, bias}, {}, {"beta"}).output());
}

}  // namespace

Rules channel_step_rules() {
  return {{"fold-channel-step",
           "Conv or Gemm, then BatchNormalization or a constant per channel -> the first, with new weights",
           {Op::BatchNormalization, Op::Add, Op::Sub, Op::Mul, Op::Div},
           fold_channel_step,
           Stage::simplify,
           Accuracy::rounding}};
}

}  // namespace onnxhone
