// Rules 11, 12 and 15: x * scale + shift, with numbers for each channel, as a BatchNormalization or a Gemm.
#include <cmath>

#include "ir/convert.h"
#include "optimizer/match.h"
#include "optimizer/rules/npu/family.h"
#include "optimizer/rules/npu/scaling.h"

namespace onnxhone {
namespace {

// Why arithmetic on `x` and a constant is not a step that can be lowered. Empty if it is.
std::string_view step_obstacle(const Node& node, const WithConstant& operands) {
  const Value& x = operands.variable;
  if (!x.shape()) return "the rank of the input is not known";
  if (x.rank() < 2) return "the input has no channel axis";
  if (!broadcasts_into(operands.constant, *x.shape())) return "the constant may enlarge the input";
  const std::optional<ChannelStep> step = as_channel_step(node);
  if (!step) {
    const Numbers numbers = to_doubles(*operands.constant.constant());
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
      return "the constant is not finite";
  }
  if (!step || !step->runs_along(1)) return "the constant varies within a channel";
  if (!channel_count(x)) return "the number of channels is not known, or is 0";
  // The Div would be folded into the new layer.
  if (carries_exact_quotient(node)) return "it passes on a quotient that is rounded or compared";
  return node.is(Op::Div) ? reciprocal_obstacle(node) : "";
}

const Value& as_normalization(Patch& patch, const ChannelStep& step) {
  return normalized(patch, step.x, step, channel_count(step.x).value());
}

// The bias is there even if it is 0, since Gemm needs one before opset 11.
const Value& as_gemm(Patch& patch, const ChannelStep& step) {
  constexpr int64_t longest_diagonal = 1024;
  const int64_t channels = channel_count(step.x).value();
  if (channels > longest_diagonal) return as_normalization(patch, step);
  Numbers matrix(channels * channels);
  for (int64_t c = 0; const double factor : for_each_channel(step.scale, channels))
    matrix[c++ * (channels + 1)] = factor;
  const ElementType type = step.x.element_type();
  return patch.add(Op::Gemm,
                   {step.x, patch.constant(converted(Tensor::of({channels, channels}, matrix), type)),
                    patch.constant(converted(Tensor::list(for_each_channel(step.shift, channels)), type))});
}

Outcome lower_step(const Node& node, Patch& patch, const Value& (*lowered)(Patch&, const ChannelStep&)) {
  const std::optional<WithConstant> operands = split_off_constant(node);
  std::string_view why = type_obstacle(node);
  if (why.empty() && !operands) return no_match;
  if (why.empty()) why = step_obstacle(node, *operands);
  if (why.empty()) return patch.replace(node, lowered(patch, as_channel_step(node).value()));
  // Rules 13 and 14 take any other Sub and Div.
  return node.is(Op::Sub) || node.is(Op::Div) ? no_match : declined(why);
}

Outcome step_to_normalization(const Node& node, Patch& patch) {
  return node.output().rank() == 2 ? no_match : lower_step(node, patch, as_normalization);
}

Outcome step_to_gemm(const Node& node, Patch& patch) {
  return node.output().rank() == 2 ? lower_step(node, patch, as_gemm) : no_match;
}

// Only a Conv with one weight for each group is of this kind. Any other is an operator of the target.
Outcome conv_to_normalization(const Node& conv, Patch& patch) {
  const int64_t channels = conv.get<int64_t>("group", 1);
  const std::optional<Shape> weights = conv.input(1).type().static_shape();
  if (!weights || element_count(*weights) != channels) return no_match;
  if (const std::optional<ChannelStep> step = as_channel_step(conv))
    return patch.replace(conv, normalized(patch, step->x, *step, channels));
  if (!conv.input(0).shape()) return declined("the rank of the input is not known");
  return declined(is_pointwise(conv) ? "the weights or the bias are not finite constants"
                                     : "it strides or pads");
}

}  // namespace

Rules npu_channel_step_rules() {
  using enum Op;
  return {
      {"step-to-normalization",
       "x + c, x - c, c - x, x * c or x / c, with c per channel -> BatchNormalization(x), from rank 3",
       {Add, Sub, Mul, Div},
       step_to_normalization,
       stage_of_row(11),
       Accuracy::rounding},
      {"step-to-gemm",
       "the same for a matrix -> Gemm(x, diagonal, bias), or BatchNormalization(x) for over 1024 columns",
       {Add, Sub, Mul, Div},
       step_to_gemm,
       stage_of_row(12),
       Accuracy::rounding},
      {"conv-to-normalization",
       "a depthwise Conv with a kernel of one element -> BatchNormalization",
       {Conv},
       conv_to_normalization,
       stage_of_row(15),
       Accuracy::rounding},
  };
}

}  // namespace onnxhone
