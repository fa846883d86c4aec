// Layers: nodes whose result is a constant weight times something, plus a bias for each channel.
#pragma once

#include <optional>

#include "optimizer/rules/weights/channel_step.h"

namespace onnxhone {

// Where the channels of a layer's input or result lie.
struct Channels {
  int64_t count;
  // Of the input or the result.
  int64_t axis;
  int64_t weight_axis;
  // If more than 1, `weight_axis` is 1 and runs over one group, and axis 0 of the weight tells which.
  int64_t groups = 1;
};

// A Conv, ConvTranspose, Gemm, MatMul or normalization of floats, whose weight and bias are constant.
// A quantized layer is not one: runtimes find it by the DequantizeLinear of its weight.
struct Layer {
  const Node& node;
  Channels out;
  // Nothing for a normalization, which is not linear in its input.
  std::optional<Channels> in;
  // Gives the bias to an operator that has no input for one. May be null.
  const Node* bias_add = nullptr;
  // May be null. Its last axis runs over the channels, or has size 1. That of a Gemm may have rows.
  const Value* bias = nullptr;

  const Value& x() const { return node.input(0); }
  const Value& weight() const { return node.input(1); }
  const Value& result() const { return (bias_add ? *bias_add : node).output(); }
  // Whether a bias needs an Add.
  bool lacks_bias_input() const { return node.is(Op::MatMul) || node.is(Op::RMSNormalization); }
};

// With the Add that follows the node, if that is its bias.
std::optional<Layer> layer_starting_at(const Node& node);
std::optional<Layer> layer_ending_in(const Value& result);

// A copy of the layer on other operands, and its result. A new bias includes the beta of a Gemm.
const Value& rebuilt(Patch& patch, const Layer& layer, const Value& x, const Value& weight,
                     const Value* bias);

// Whether a changed copy of the constant would grow the file notably, because the original must stay.
bool is_costly_to_change(const Value& constant);

// Whether adding one of these and taking it away again is a way to round to whole numbers.
bool leaves_no_fraction(const Numbers& shifts, ElementType type);

// Whether x * scale + shift * scale loses many digits that (x + shift) * scale keeps.
bool scales_large_shift(const Numbers& shift, const Numbers& scale, ElementType type);
// The same for the bias of one linear layer under the weights of the next.
bool product_would_cancel(const Layer& first, const Layer& second);

// Whether a rewrite may leave more weights than it finds.
enum class Growth { forbidden, allowed };

// Why map(layer(x)) or layer(map(x)) cannot be the layer with other weights. Empty if it can.
std::string_view obstacle_after(const Layer& layer, const ChannelMap& map, Growth growth = Growth::forbidden);
std::string_view obstacle_before(const Layer& layer, const ChannelMap& map);

// map(layer(x)) and layer(map(x)), where there is no obstacle.
const Value& with_map_after(Patch& patch, const Layer& layer, const Value& x, const ChannelMap& map);
const Value& with_map_before(Patch& patch, const Layer& layer, const Value& x, const ChannelMap& map);

// second(first(x)) as one layer, for two layers of matrices. The second must not transpose its input.
const Value& merged_products(Patch& patch, const Layer& first, const Layer& second);

// The bias with which the layer gives layer(x + shift) for x. The layer must not pad.
const Value& bias_for_shifted_input(Patch& patch, const Layer& layer, const Numbers& shift);

// constant * factor, for any constant of floats.
bool can_scale(const Value& constant, double factor);
const Value& scaled(Patch& patch, const Value& constant, double factor);

}  // namespace onnxhone
