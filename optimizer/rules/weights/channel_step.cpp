#include "optimizer/rules/weights/channel_step.h"

#include <cmath>

#include "ir/convert.h"
#include "kernels/linear/window.h"
#include "kernels/reduction/batch_normalization.h"
#include "optimizer/lists.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

// The axis of x along which the constant varies, if there is no other and it does not widen x.
std::optional<int64_t> varying_axis(const Value& constant, const Value& x) {
  const Tensor& tensor = *constant.constant();
  if (!x.shape() || tensor.size() == 0 || !broadcasts_into(constant, *x.shape())) return std::nullopt;
  if (tensor.size() == 1) return 0;
  const auto long_axis = std::ranges::find(tensor.shape(), tensor.size());
  if (long_axis == tensor.shape().end()) return std::nullopt;
  return *x.rank() - (tensor.shape().end() - long_axis);
}

std::optional<ChannelStep> from_arithmetic(const Node& node) {
  const std::optional<WithConstant> operands = split_off_constant(node);
  if (!operands || (node.is(Op::Div) && operands->constant_first)) return std::nullopt;
  const std::optional<int64_t> axis = varying_axis(operands->constant, operands->variable);
  if (!axis) return std::nullopt;
  const Numbers constant = to_doubles(*operands->constant.constant());
  Numbers scale(constant.size(), 1);
  Numbers shift(constant.size(), 0);
  for (size_t c = 0; const double value : constant) {
    if (node.is(Op::Mul)) scale[c] = value;
    if (node.is(Op::Div)) scale[c] = 1 / value;
    if (node.is(Op::Add)) shift[c] = value;
    if (node.is(Op::Sub)) shift[c] = operands->constant_first ? value : -value;
    if (node.is(Op::Sub) && operands->constant_first) scale[c] = -1;
    ++c;
  }
  return ChannelStep{ChannelMap::along(*axis, std::move(scale), std::move(shift)), operands->variable};
}

// (x - mean) / sqrt(variance + epsilon) * gain + bias
std::optional<ChannelStep> from_batch_normalization(const Node& node) {
  const Value& x = node.input(0);
  const int64_t channels = x.rank() >= 2 ? (*x.shape())[1].constant().value_or(0) : 0;
  const auto is_channel_list = [&](const Value* input) {
    return input->constant() && input->constant()->shape() == Shape{channels};
  };
  if (channels == 0 || is_training(node) ||
      !std::ranges::all_of(std::span(node.inputs()).subspan(1), is_channel_list))
    return std::nullopt;
  Numbers scale = to_doubles(*node.input(1).constant());
  Numbers shift = to_doubles(*node.input(2).constant());
  const Numbers mean = to_doubles(*node.input(3).constant());
  const Numbers variance = to_doubles(*node.input(4).constant());
  const double epsilon = node.get<float>("epsilon");
  for (int64_t c = 0; c < channels; ++c) {
    scale[c] /= std::sqrt(variance[c] + epsilon);
    shift[c] -= mean[c] * scale[c];
  }
  return ChannelStep{ChannelMap::along(1, std::move(scale), std::move(shift)), x};
}

std::optional<ChannelStep> from_depthwise_conv(const Node& node) {
  const Tensor* weight = node.input(1).constant();
  const int64_t channels = node.get<int64_t>("group", 1);
  if (!weight || weight->size() != channels || weight->dim(0) != channels || !node.input(0).shape() ||
      !is_pointwise(node))
    return std::nullopt;
  const Tensor* bias = node.has_input(2) ? node.input(2).constant() : nullptr;
  if (node.has_input(2) && (!bias || bias->size() != channels)) return std::nullopt;
  return ChannelStep{ChannelMap::along(1, to_doubles(*weight), bias ? to_doubles(*bias) : Numbers(channels)),
                     node.input(0)};
}

std::optional<ChannelStep> from_any(const Node& node) {
  switch (node.op()) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Div: return from_arithmetic(node);
    case Op::BatchNormalization: return from_batch_normalization(node);
    case Op::Conv: return from_depthwise_conv(node);
    default: return std::nullopt;
  }
}

}  // namespace

ChannelMap ChannelMap::along(int64_t axis, Numbers scale, Numbers shift) {
  if (all_are(scale, scale.at(0)) && all_are(shift, shift.at(0))) return {{}, {scale[0]}, {shift[0]}};
  return {axis, std::move(scale), std::move(shift)};
}

bool ChannelMap::scales() const { return !all_are(scale, 1); }

bool ChannelMap::shifts() const { return !all_are(shift, 0); }

Numbers for_each_channel(const Numbers& numbers, int64_t channels) {
  require(numbers.size() == 1 || std::ssize(numbers) == channels, "the numbers of channels differ");
  return numbers.size() == 1 ? Numbers(channels, numbers[0]) : numbers;
}

std::optional<ChannelStep> as_channel_step(const Node& node) {
  if (!is_ordinary_float(node.output().element_type())) return std::nullopt;
  std::optional<ChannelStep> step = from_any(node);
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!step || !std::ranges::all_of(step->scale, is_finite) || !std::ranges::all_of(step->shift, is_finite))
    return std::nullopt;
  return step;
}

bool is_pointwise(const Node& conv) {
  const std::optional<Window> window = explicit_window(conv);
  return window && all_are(window->kernel, 1) && all_are(window->strides, 1) && all_are(window->pads, 0);
}

}  // namespace onnxhone
