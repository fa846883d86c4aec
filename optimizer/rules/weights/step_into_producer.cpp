// layer(x, W, b) * scale + shift  ->  layer(x, W * scale, b * scale + shift)
#include "optimizer/rules/weights/crossing.h"
#include "optimizer/rules/weights/family.h"
#include "optimizer/rules/weights/layer_arithmetic.h"
#include "optimizer/rules/weights/upstream.h"

namespace onnxhone {
namespace {

// Arithmetic with neutral constants has rules of its own.
Outcome remove_neutral_layer(const Node& node, Patch& patch) {
  const std::optional<ChannelStep> step = as_channel_step(node);
  return step && !step->scales() && !step->shifts() ? patch.replace(node, step->x) : no_match;
}

// Whether the step only shifts the result of a layer whose bias has to be a node of its own.
bool is_the_bias(const ChannelStep& step, const WeightedLayer& layer) {
  return layer.lacks_bias_input() && !layer.bias && !step.scales();
}

Outcome fold_channel_step(const Node& node, Patch& patch) {
  const std::optional<ChannelStep> step = as_channel_step(node);
  if (!step) return no_match;
  const std::optional<WeightedLayer> layer = layer_ending_in(step->x);
  if (!layer) {
    const bool is_near = step->x.producer_if(Op::Conv) || step->x.producer_if(Op::Gemm);
    return is_near ? declined("the weight or the bias is not constant") : no_match;
  }
  if (is_the_bias(*step, *layer)) return no_match;
  if (!step->x.sole_reader()) return declined("the layer's result has another reader");
  if (const std::string_view why = obstacle_after(*layer, *step); !why.empty()) return declined(why);
  patch.require_no_more_nodes();
  return patch.replace(node, with_map_after(patch, *layer, layer->x(), *step));
}

Outcome fold_step_upstream(const Node& node, Patch& patch) {
  const std::optional<ChannelStep> step = as_channel_step(node);
  const Node* source = step ? step->x.producer() : nullptr;
  if (!source || !(step->scales() || step->shifts())) return no_match;
  // Two steps in a row are a matter of algebra.
  if (as_channel_step(*source) && !layer_ending_in(step->x)) return no_match;
  if (is_half_of_gelu(node) || ends_normalization(node)) return no_match;
  const std::optional<WeightedLayer> whole = layer_ending_in(node.output());
  if (whole && whole->bias_add) return no_match;
  // Else this would turn a BatchNormalization into the Add that was lowered to it.
  const std::optional<WeightedLayer> before = layer_ending_in(step->x);
  if (before && !step->axis && is_the_bias(*step, *before)) return no_match;

  const Value* folded = with_map_upstream(patch, {&node, &node.input(0) == &step->x ? 0 : 1}, *step);
  if (!folded) return no_match;
  // The Add that a MatMul may need for a bias is less work than a BatchNormalization.
  node.is(Op::BatchNormalization) ? patch.require_no_more_nodes() : patch.require_fewer_nodes();
  return patch.replace(node, *folded);
}

}  // namespace

Rules step_into_producer_rules() {
  return {{"remove-neutral-layer",
           "a BatchNormalization or depthwise Conv that computes x * 1 + 0 -> x",
           {Op::BatchNormalization, Op::Conv},
           remove_neutral_layer,
           Stage::simplify,
           Accuracy::rounding},
          {"fold-channel-step",
           "Conv, ConvTranspose, Gemm, MatMul or a normalization, then BatchNormalization or a constant per "
           "channel -> the first, with new weights",
           channel_step_operators(), fold_channel_step, Stage::simplify, Accuracy::rounding},
          {"fold-step-upstream",
           "f(layer(x, W)) * c -> f(layer(x, W * c)), where f moves elements or is linear; shifts likewise",
           channel_step_operators(), fold_step_upstream, Stage::move, Accuracy::rounding}};
}

}  // namespace onnxhone
