#include "optimizer/rules/weights/layer_arithmetic.h"

#include <cmath>

#include "ir/convert.h"
#include "kernels/linear/window.h"
#include "optimizer/digits.h"
#include "optimizer/elements.h"
#include "optimizer/lists.h"

namespace onnxhone {
namespace {

// Sums of shifted inputs cancel, and so lose the digits by which the shift exceeds the spread of the data.
// This admits the mean of 8-bit pixels.
constexpr double largest_input_shift = 256;

const Value& cast(Patch& patch, const Value& x, ElementType type) {
  return x.element_type() == type ? x : patch.add(Op::Cast, {x}, {{"to", static_cast<int64_t>(type)}});
}

const Value& narrowed(Patch& patch, const Value& wide, ElementType type) {
  const Value& narrow = cast(patch, wide, type);
  patch.require_finite(narrow);
  return narrow;
}

// The channels' numbers, laid out to broadcast against the weight.
Tensor spread_over(const WeightedLayer& layer, const Channels& channels, const Numbers& numbers) {
  const Tensor& weight = *layer.weight().constant();
  const Numbers all = for_each_channel(numbers, channels.count);
  Shape shape(weight.rank(), 1);
  shape[channels.weight_axis] = weight.dim(channels.weight_axis);
  if (channels.groups == 1) return Tensor::of(shape, all);
  shape[0] = weight.dim(0);
  Numbers rows;
  for (int64_t row = 0; row < shape[0]; ++row) {
    const auto group = std::span(all).subspan(row / (shape[0] / channels.groups) * shape[1], shape[1]);
    rows.insert(rows.end(), group.begin(), group.end());
  }
  return Tensor::of(shape, rows);
}

// Whether the largest weight under some factor would shrink to where float16 has fewer digits.
// The factors vary along neighbouring axes only.
bool underflows(const Tensor& weight, const Tensor& factors) {
  constexpr double least_normal = 0x1p-14;
  if (weight.type() != ElementType::float16) return false;
  int64_t run = 1;
  for (int64_t axis = factors.rank() - 1; axis >= 0 && factors.dim(axis) == 1; --axis)
    run *= weight.dim(axis);
  const Numbers largest = largest_magnitudes(weight, factors.size(), run);
  for (size_t i = 0; const double factor : factors.values<double>()) {
    const double peak = largest[i++];
    if (factor != 0 && peak * std::abs(factor) < std::min(peak, least_normal)) return true;
  }
  return false;
}

// A half-precision weight is rounded once, after the product.
const Value& multiplied(Patch& patch, const Value& weight, const Tensor& factors) {
  const ElementType type = weight.element_type();
  const ElementType wide = is_half(type) ? ElementType::float32 : type;
  const Value& by = patch.constant(converted(factors, wide));
  return narrowed(patch, patch.add(Op::Mul, {cast(patch, weight, wide), by}), type);
}

const Value& scaled_weight(Patch& patch, const WeightedLayer& layer, const Channels& channels,
                           const ChannelMap& map) {
  if (!map.scales()) return layer.weight();
  return multiplied(patch, layer.weight(), spread_over(layer, channels, map.scale));
}

// bias * scale + shift. In float64, since the shift may all but cancel the rest.
const Value& new_bias(Patch& patch, const WeightedLayer& layer, Numbers scale, const Value& shift) {
  const Value* sum = &shift;
  if (layer.bias) {
    for (double& factor : scale) factor *= layer.node.get<float>("beta", 1);
    const Value& wide = cast(patch, *layer.bias, ElementType::float64);
    sum = &patch.add(Op::Add, {patch.add(Op::Mul, {wide, patch.constant(Tensor::list(scale))}), shift});
  }
  return narrowed(patch, *sum, layer.weight().element_type());
}

std::string_view obstacle(const WeightedLayer& layer, const Channels& channels, const ChannelMap& map,
                          Growth growth) {
  if (!map.runs_along(channels.axis)) return "the constant does not run along the layer's channels";
  const auto is_costly = [&](const Value* constant) {
    return growth == Growth::forbidden && constant && constant->constant()->size() > layer.out.count &&
           is_costly_to_change(*constant);
  };
  if (is_costly(layer.bias) || (map.scales() && is_costly(&layer.weight())))
    return "the weights are shared, so the file would grow";
  // Spread over the terms of a sum, a factor may overflow where the sum does not, as in (1 - mask) * lowest.
  const double largest_factor = layer.weight().element_type() == ElementType::float16 ? 0x1p14 : 0x1p64;
  if (std::ranges::any_of(map.scale, [&](double factor) { return std::abs(factor) > largest_factor; }))
    return "the factor is so large that a term could overflow";
  if (map.scales() && underflows(*layer.weight().constant(), spread_over(layer, channels, map.scale)))
    return "the new weights would be too small for float16";
  return {};
}

// Whether each result is a sum over all the weights of its channel, times elements of the input.
bool meets_all_weights(const WeightedLayer& layer) {
  if (!layer.node.is(Op::Conv)) return layer.weight().rank() == 2;
  const std::optional<Window> window = explicit_window(layer.node);
  return window && all_are(window->pads, 0);
}

Numbers bias_of(const WeightedLayer& layer) {
  return layer.bias ? to_doubles(*layer.bias->constant()) : Numbers{0};
}

// Whether the layer is x + c or c - x in another form. Its result is then exact where the two are close.
bool only_shifts(const WeightedLayer& layer) {
  return (layer.node.is(Op::BatchNormalization) || layer.node.is(Op::Gemm)) &&
         all_elements(*layer.weight().constant(),
                      [](double weight) { return weight == 0 || std::abs(weight) == 1; });
}

// Whether adding one of these and taking it away again is a way to round to whole numbers.
bool leaves_no_fraction(const Numbers& shifts, ElementType type) {
  return std::ranges::any_of(
      shifts, [&](double shift) { return std::abs(shift) >= std::ldexp(1.0, digits(type) - 1); });
}

bool shifts_by_much(const Node& node) {
  const std::optional<ChannelStep> step = as_channel_step(node);
  return step && leaves_no_fraction(step->shift, step->x.element_type());
}

// Whether the layer's one reader adds a large constant, and nothing after it could use that to round.
bool precedes_lone_shift(const WeightedLayer& layer) {
  const Node* step = layer.result().sole_reader();
  return step && shifts_by_much(*step) && std::ranges::none_of(step->output().uses(), [](const Use& use) {
           using enum Op;
           constexpr Op may_round[] = {BitCast, Cast, Clip, Gemm, Max, Min};
           return !use.node->is_sink() &&
                  (std::ranges::count(may_round, use.node->op()) > 0 || shifts_by_much(*use.node));
         });
}

}  // namespace

bool is_costly_to_change(const Value& constant) {
  constexpr int64_t few_elements = 1024;
  return constant.uses().size() > 1 && constant.constant()->size() > few_elements;
}

bool scales_large_shift(const Numbers& shift, const Numbers& scale, ElementType type) {
  if (shift.empty() || scale.empty()) return false;
  for (size_t i = 0; i < std::max(shift.size(), scale.size()); ++i) {
    const double before = std::abs(shift[i % shift.size()]);
    const double after = before * std::abs(scale[i % scale.size()]);
    if (std::min(before, after) > largest_input_shift || leaves_no_fraction({after}, type)) return true;
  }
  return false;
}

bool product_would_cancel(const WeightedLayer& first, const WeightedLayer& second) {
  const ElementType type = first.weight().element_type();
  const Numbers bias = bias_of(first);
  if (second.bias && leaves_no_fraction(bias, type)) return true;
  return only_shifts(first) &&
         scales_large_shift(bias, {largest_magnitude(*second.weight().constant())}, type);
}

std::string_view obstacle_after(const WeightedLayer& layer, const ChannelMap& map, Growth growth) {
  const ElementType type = layer.weight().element_type();
  const Numbers bias = bias_of(layer);
  if (map.shifts() && (leaves_no_fraction(bias, type) ||
                       (leaves_no_fraction(map.shift, type) && !precedes_lone_shift(layer))))
    return "a shift is so large that it rounds the result";
  if (map.scales() && scales_large_shift(bias, map.scale, type) && only_shifts(layer))
    return "scaling the shift would cost too many digits";
  return obstacle(layer, layer.out, map, growth);
}

std::string_view obstacle_before(const WeightedLayer& layer, const ChannelMap& map) {
  if (!layer.in) return "the layer is not linear";
  if (map.shifts() && !meets_all_weights(layer)) return "the shift would not reach all positions alike";
  const auto is_large = [](double shift) { return std::abs(shift) > largest_input_shift; };
  if (map.shifts() && (is_half(layer.x().element_type()) || std::ranges::any_of(map.shift, is_large)))
    return "the shift would cost too many digits";
  return obstacle(layer, *layer.in, map, Growth::forbidden);
}

const Value& with_map_after(Patch& patch, const WeightedLayer& layer, const Value& x, const ChannelMap& map) {
  const Value* bias = nullptr;
  if (layer.bias || map.shifts()) {
    const Value& shift = patch.constant(Tensor::list(for_each_channel(map.shift, layer.out.count)));
    bias = &new_bias(patch, layer, map.scale, shift);
  }
  return rebuilt(patch, layer, x, scaled_weight(patch, layer, layer.out, map), bias);
}

const Value& with_map_before(Patch& patch, const WeightedLayer& layer, const Value& x,
                             const ChannelMap& map) {
  const Value* bias = map.shifts() ? &bias_for_shifted_input(patch, layer, map.shift) : layer.bias;
  return rebuilt(patch, layer, x, scaled_weight(patch, layer, layer.in.value(), map), bias);
}

const Value& bias_for_shifted_input(Patch& patch, const WeightedLayer& layer, const Numbers& shift) {
  require(meets_all_weights(layer), "the shift would not reach all positions alike");
  Numbers factors = shift;
  for (double& factor : factors) factor *= layer.node.get<float>("alpha", 1);
  const Value& terms = patch.add(Op::Mul, {cast(patch, layer.weight(), ElementType::float64),
                                           patch.constant(spread_over(layer, layer.in.value(), factors))});
  Ints axes = count_up(*layer.weight().rank());
  std::erase(axes, layer.out.weight_axis);
  return new_bias(patch, layer, {1}, patch.add(Op::ReduceSum, {terms}, {{"axes", axes}, {"keepdims", 0}}));
}

bool can_scale(const Value& constant, double factor) {
  return !is_costly_to_change(constant) && !underflows(*constant.constant(), Tensor::scalar(factor));
}

const Value& scaled(Patch& patch, const Value& constant, double factor) {
  return factor == 1 ? constant : multiplied(patch, constant, Tensor::scalar(factor));
}

}  // namespace onnxhone
