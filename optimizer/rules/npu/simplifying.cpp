// Where rules 1 to 10 go further than the default rules do.
#include <cmath>

#include "optimizer/elements.h"
#include "optimizer/match.h"
#include "optimizer/rules/npu/family.h"
#include "optimizer/rules/weights/layer_arithmetic.h"
#include "optimizer/rules/weights/layer_chains.h"

namespace onnxhone {
namespace {

Outcome fold_dequantization(const Node& node, Patch& patch) {
  if (!std::ranges::all_of(node.inputs(), is_constant_or_absent)) return no_match;
  const Node& copy = patch.copy(node, node.inputs());
  return patch.may_fold(copy) ? patch.replace(node, copy) : declined("it cannot be run");
}

Outcome cast_straight_to_int32(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer_if(Op::Cast);
  if (!inner || !is_ordinary_float(inner->input(0).element_type()) ||
      inner->output().element_type() != ElementType::int64 ||
      outer.output().element_type() != ElementType::int32)
    return no_match;
  return patch.replace(outer, patch.copy(outer, 0, inner->input(0)));
}

// Of the largest weights of the Gemm's output channels, the least that is not 0.
double weakest_channel(const WeightedLayer& gemm) {
  const Tensor& weight = *gemm.weight().constant();
  Numbers peaks = gemm.node.flag("transB") ? largest_magnitudes(weight, weight.dim(0), weight.dim(1))
                                           : largest_magnitudes(weight, weight.dim(1), 1);
  std::erase(peaks, 0);
  return peaks.empty() ? 0 : std::ranges::min(peaks);
}

// Whether, for some output channel, the largest products of the two layers' weights are too near the numbers
// that float16 holds with fewer digits.
bool product_underflows(const WeightedLayer& first, const WeightedLayer& second) {
  constexpr double least_peak = 0x1p-10;
  if (first.weight().element_type() != ElementType::float16) return false;
  // The first layer keeps its alpha.
  const double mixer = weakest_channel(second) * std::abs(second.node.get<float>("alpha", 1));
  return std::min(mixer, largest_magnitude(*first.weight().constant()) * mixer) < least_peak;
}

// This rule and the next say nothing where they do not fire: the nodes are not among those to be lowered.
Outcome merge_gemms(const Node& gemm, Patch& patch) {
  const Value& between = gemm.input(0);
  if (!between.producer_if(Op::Gemm) || !between.sole_reader() || gemm.flag("transA")) return no_match;
  const std::optional<WeightedLayer> first = layer_ending_in(between);
  const std::optional<WeightedLayer> second = layer_starting_at(gemm);
  if (!first || !second || product_underflows(*first, *second)) return no_match;
  return patch.replace(gemm, merged_products(patch, *first, *second));
}

Outcome fold_step_into_shared_weights(const Node& node, Patch& patch) {
  const std::optional<ChannelStep> step = as_channel_step(node);
  const std::optional<WeightedLayer> layer = step ? layer_ending_in(step->x) : std::nullopt;
  if (!layer || layer->lacks_bias_input() || !step->x.sole_reader() ||
      !obstacle_after(*layer, *step, Growth::allowed).empty())
    return no_match;
  return patch.replace(node, with_map_after(patch, *layer, layer->x(), *step));
}

}  // namespace

Rules npu_simplifying_rules() {
  // The last two may enlarge weights as a lowering rule may, and so are of the first such stage.
  return {
      {"fold-dequantization",
       "DequantizeLinear(constants) -> a constant",
       {Op::DequantizeLinear},
       fold_dequantization,
       Stage::clean,
       Accuracy::exact},
      {"cast-straight-to-int32",
       "a Cast from floats to int64, then to int32 -> one Cast, assuming that the values fit",
       {Op::Cast},
       cast_straight_to_int32,
       Stage::simplify,
       Accuracy::rounding},
      {"merge-gemms",
       "Gemm(Gemm(x, W, b), V, c) -> Gemm(x, W V, b V + c), even if the weights grow",
       {Op::Gemm},
       merge_gemms,
       stage_of_row(11),
       Accuracy::rounding},
      {"fold-step-into-shared-weights",
       "as fold-channel-step, even if the layer then needs its own copy of shared weights",
       channel_step_operators(), fold_step_into_shared_weights, stage_of_row(11), Accuracy::rounding},
  };
}

}  // namespace onnxhone
