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
struct WeightedLayer {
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
std::optional<WeightedLayer> layer_starting_at(const Node& node);
std::optional<WeightedLayer> layer_ending_in(const Value& result);

// A copy of the layer on other operands, and its result. A new bias includes the beta of a Gemm.
const Value& rebuilt(Patch& patch, const WeightedLayer& layer, const Value& x, const Value& weight,
                     const Value* bias);

}  // namespace onnxhone
