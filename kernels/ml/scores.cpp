#include "kernels/ml/scores.h"

#include <cmath>
#include <numbers>

#include "kernels/movement/copy.h"
#include "kernels/operands.h"

namespace onnxhone::ml {
namespace {

// sqrt(2) erfinv(2p - 1), by Winitzki's approximation of erfinv. It is up to 0.2% off, but both onnxruntime
// and ONNX's reference use it.
double probit(double p) {
  constexpr double a = 0.147;
  const double logarithm = std::log(4 * p * (1 - p));
  const double middle = 2 / (std::numbers::pi * a) + logarithm / 2;
  return std::copysign(std::sqrt(2 * (std::sqrt(middle * middle - logarithm / a) - middle)), p - 0.5);
}

// With `skips_zeros`, a score of about zero takes no share.
void softmax(std::span<double> row, bool skips_zeros) {
  constexpr double about_zero = 1e-7;
  const double highest = std::ranges::max(row);
  double total = 0;
  for (double& score : row) {
    score = skips_zeros && std::abs(score) <= about_zero ? 0 : std::exp(score - highest);
    total += score;
  }
  for (double& score : row) score /= total;
}

}  // namespace

Transform transform_of(const Node& node) {
  const auto* number = std::get_if<int64_t>(&node.attribute("post_transform")->content);
  if (!number) {
    return choice_of<Transform>(node, "post_transform",
                                {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
  }
  require(*number >= 0 && *number <= 4, "post_transform must lie in 0 to 4, not ", *number);
  return static_cast<Transform>(*number);
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

void transform_scores(Tensor& scores, Transform transform) {
  if (transform == Transform::none || (scores.dim(1) < 2 && transform != Transform::probit)) return;
  if (transform == Transform::logistic || transform == Transform::probit) {
    for (double& score : scores.writable<double>())
      score = transform == Transform::logistic ? logistic(score) : probit(score);
    return;
  }
  for (int64_t row = 0; row < scores.dim(0); ++row)
    softmax(writable_row(scores, row), transform == Transform::softmax_zero);
}

Tensor paired_scores(const KernelCall& call, const Tensor& scores, LoneScore meaning, Transform transform) {
  const bool is_margin =
      transform == Transform::logistic || (meaning == LoneScore::margin && transform != Transform::probit);
  Tensor pairs = call.temporary(ElementType::float64, {scores.dim(0), 2});
  for (auto next = pairs.writable<double>().begin(); const double score : scores.values<double>()) {
    *next++ = is_margin ? -score : 1 - score;
    *next++ = score;
  }
  if (transform == Transform::logistic || transform == Transform::probit) transform_scores(pairs, transform);
  return pairs;
}

Ints top_columns(const Tensor& scores) {
  Ints columns;
  for (int64_t i = 0; i < scores.dim(0); ++i) {
    const std::span<const double> row = row_of(scores, i);
    columns.push_back(std::ranges::max_element(row) - row.begin());
  }
  return columns;
}

Ints exceeding(const Tensor& scores, int64_t column, double threshold) {
  Ints flags;
  for (int64_t row = 0; row < scores.dim(0); ++row) flags.push_back(row_of(scores, row)[column] > threshold);
  return flags;
}

Tensor class_labels(const Node& node) {
  const bool is_tree = node.op_type() == "TreeEnsembleClassifier";
  return required_list(node, {"classlabels_strings", is_tree ? "classlabels_int64s" : "classlabels_ints"});
}

void set_classifier_shapes(ShapeCall& call, ElementType label_type, int64_t columns) {
  transform_of(call.node());
  const Dim rows = batch_of(call.shape(0)).rows;
  call.set_type(0, Type::tensor(label_type, Dims{rows}));
  call.set_shape(1, Dims{rows, columns});
}

void set_classifier_results(KernelCall& call, const Tensor& labels, const Ints& winners, Tensor scores) {
  if (call.has_output(0)) call.set_output(0, gathered(call, labels, 0, winners));
  if (call.has_output(1)) call.set_output(1, std::move(scores));
}

}  // namespace onnxhone::ml
