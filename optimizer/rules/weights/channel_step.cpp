#include "optimizer/rules/weights/channel_step.h"

#include <cmath>

#include "ir/convert.h"
#include "kernels/reduction/batch_normalization.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

using Numbers = std::vector<double>;

std::optional<int64_t> channel_count(const Value& x) {
  return is_ordinary_float(x.element_type()) && x.rank() >= 2 ? (*x.shape())[1].constant() : std::nullopt;
}

// The constant's value for each channel, if it varies along no other axis of x and does not widen x.
std::optional<Numbers> per_channel(const Value& constant, const Value& x, int64_t channels) {
  if (!broadcasts_into(constant, *x.shape())) return std::nullopt;
  const Tensor& tensor = *constant.constant();
  if (tensor.size() == 1) return Numbers(channels, to_double(tensor));
  const int64_t axis = tensor.rank() - *x.rank() + 1;
  return axis >= 0 && tensor.dim(axis) == tensor.size() ? std::optional(to_doubles(tensor)) : std::nullopt;
}

std::optional<ChannelStep> from_arithmetic(const Node& node) {
  const std::optional<WithConstant> operands = split_off_constant(node);
  const std::optional<int64_t> channels = operands ? channel_count(operands->variable) : std::nullopt;
  const std::optional<Numbers> constant =
      channels ? per_channel(operands->constant, operands->variable, *channels) : std::nullopt;
  if (!constant || (node.is(Op::Div) && operands->constant_first)) return std::nullopt;
  ChannelStep step{operands->variable, Numbers(*channels, 1), Numbers(*channels, 0)};
  for (size_t c = 0; const double value : *constant) {
    if (node.is(Op::Mul)) step.scale[c] = value;
    if (node.is(Op::Div)) step.scale[c] = 1 / value;
    if (node.is(Op::Add)) step.shift[c] = value;
    if (node.is(Op::Sub)) step.shift[c] = operands->constant_first ? value : -value;
    if (node.is(Op::Sub) && operands->constant_first) step.scale[c] = -1;
    ++c;
  }
  return step;
}

// (x - mean) / sqrt(variance + epsilon) * gain + bias
std::optional<ChannelStep> from_batch_normalization(const Node& node) {
  const std::optional<int64_t> channels = channel_count(node.input(0));
  const auto is_channel_list = [&](const Value* input) {
    return input->constant() && input->constant()->shape() == Shape{*channels};
  };
  if (!channels || is_training(node) ||
      !std::ranges::all_of(std::span(node.inputs()).subspan(1), is_channel_list))
    return std::nullopt;
  ChannelStep step{node.input(0), to_doubles(*node.input(1).constant()),
                   to_doubles(*node.input(2).constant())};
  const Numbers mean = to_doubles(*node.input(3).constant());
  const Numbers variance = to_doubles(*node.input(4).constant());
  const double epsilon = node.get<float>("epsilon");
  for (int64_t c = 0; c < *channels; ++c) {
    step.scale[c] /= std::sqrt(variance[c] + epsilon);
    step.shift[c] -= mean[c] * step.scale[c];
  }
  return step;
}

}  // namespace

bool ChannelStep::scales() const { return std::ranges::count(scale, 1.0) != std::ssize(scale); }

bool ChannelStep::shifts() const { return std::ranges::count(shift, 0.0) != std::ssize(shift); }

std::optional<ChannelStep> as_channel_step(const Node& node) {
  std::optional<ChannelStep> step =
      node.is(Op::BatchNormalization) ? from_batch_normalization(node) : from_arithmetic(node);
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!step || !std::ranges::all_of(step->scale, is_finite) || !std::ranges::all_of(step->shift, is_finite))
    return std::nullopt;
  return step;
}

}  // namespace onnxhone
