// BatchNormalization: y = (x - mean) / sqrt(variance + epsilon) * scale + bias, for each channel.
#include "kernels/reduction/batch_normalization.h"

#include <cmath>

#include "ir/convert.h"
#include "kernels/reduction/family.h"
#include "kernels/reduction/formulas.h"

namespace onnxhone {
namespace {

constexpr int scale_input = 1, bias_input = 2, mean_input = 3, variance_input = 4;

bool has_statistics_outputs(const Node& node) {
  return std::any_of(node.outputs().begin() + 1, node.outputs().end(),
                     [](const Value* output) { return !output->name.empty(); });
}

// With spatial = 0, each position of a sample has parameters of its own. Some exporters set it and still give
// one for each channel, as opsets before 7 describe.
bool is_per_position(const Node& node, int64_t scale_rank) {
  return node.get<int64_t>("spatial", 1) == 0 && scale_rank > 1;
}

void batch_normalization_shape(ShapeCall& call) {
  const Dims& x = call.shape(0);
  require(!x.empty(), "the input must have rank 1 or more");
  require(is_training(call.node()) || !has_statistics_outputs(call.node()),
          "it has more than one output, but is not in training mode");
  Dims expected{x.size() > 1 ? x[1] : 1};
  if (is_per_position(call.node(), call.rank(scale_input))) expected.assign(x.begin() + 1, x.end());
  for (int i = scale_input; i <= variance_input; ++i) {
    require(std::ranges::equal(call.shape(i), expected, std::not_fn(differ)), "the input has the shape ", x,
            ", so ", quote(call.node().schema().inputs[i].name), " must have the shape ", expected, ", not ",
            call.shape(i));
  }
  Dims y = x;
  if (y.size() > 1 && call.shape(scale_input)[0].is_constant()) y[1] = call.shape(scale_input)[0];
  call.set_shape(0, std::move(y));
  for (int i = 1; i < call.node().output_count(); ++i) call.set_shape(i, call.shape(mean_input));
}

AxisSplit channel_layout(const KernelCall& call) {
  const Tensor& x = call.input(0);
  if (x.rank() == 1) return {x.size(), 1, 1};
  const Tensor& scale = call.input(scale_input);
  return is_per_position(call.node(), scale.rank()) ? AxisSplit{x.dim(0), scale.size(), 1}
                                                    : split_at(x.shape(), 1);
}

// As y = x * factor + shift. The parameters may be of different types, and meet in float64.
void normalize(const KernelCall& call, const Tensor& x, const std::vector<double>& mean,
               const std::vector<double>& variance, Tensor& y) {
  std::vector<double> factor = to_doubles(call.input(scale_input));
  std::vector<double> shift = to_doubles(call.input(bias_input));
  const double epsilon = call.node().get<float>("epsilon");
  for (size_t channel = 0; channel < factor.size(); ++channel) {
    factor[channel] /= std::sqrt(variance[channel] + epsilon);
    shift[channel] -= mean[channel] * factor[channel];
  }
  scale_and_shift(call, channel_layout(call), x, converted(Tensor::list(factor), x.type()),
                  converted(Tensor::list(shift), x.type()), y);
}

// Outputs 1 and 2 are the running mean and variance. Before opset 14, 3 and 4 are those of this batch.
void report_statistic(KernelCall& call, int output, int input, const std::vector<double>& current) {
  const Shape& shape = call.input(input).shape();
  const double momentum = call.node().get<float>("momentum");
  std::vector<double> running = to_doubles(call.input(input));
  for (size_t i = 0; i < running.size(); ++i)
    running[i] = running[i] * momentum + current[i] * (1 - momentum);
  if (call.has_output(output)) call.set_output(output, Tensor::of(shape, running));
  if (call.has_output(output + 2)) call.set_output(output + 2, Tensor::of(shape, current));
}

void train(KernelCall& call) {
  const auto [samples, channels, positions] = channel_layout(call);
  const Tensor x = call.input(0).reshaped({samples, channels, positions});
  const Ints axes{0, 2};
  const Tensor mean = mean_over(call, x, axes);
  const Tensor centered = combined(call, tuned::Binary::sub, x, mean);
  const std::vector<double> variance = to_doubles(mean_over(call, squares(call, centered), axes));
  normalize(call, centered, std::vector<double>(channels), variance, call.output(0));
  report_statistic(call, 1, mean_input, to_doubles(mean));
  report_statistic(call, 2, variance_input, variance);
}

void batch_normalization_kernel(KernelCall& call) {
  if (is_training(call.node())) return train(call);
  normalize(call, call.input(0), to_doubles(call.input(mean_input)), to_doubles(call.input(variance_input)),
            call.output_in_place({0}));
}

}  // namespace

bool is_training(const Node& batch_normalization) {
  if (batch_normalization.opset() < 7) return !batch_normalization.flag("is_test");
  if (batch_normalization.opset() < 14) return has_statistics_outputs(batch_normalization);
  return batch_normalization.flag("training_mode");
}

Operators batch_normalization_operators() {
  return {{"BatchNormalization", batch_normalization_shape, batch_normalization_kernel}};
}

}  // namespace onnxhone
