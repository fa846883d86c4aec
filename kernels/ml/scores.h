// From the raw scores of a model to its results. Scores are float64 matrices with a row per example.
//
// The specification does not say what becomes of a lone score. Converters write their models for what
// onnxruntime does, so that is followed here.
#pragma once

#include "kernels/ml/operands.h"

namespace onnxhone::ml {

// Numbered as in TreeEnsemble.
enum class Transform : uint8_t { none, softmax, logistic, softmax_zero, probit };

// From the attribute post_transform, which is a name or a number.
Transform transform_of(const Node& node);

double logistic(double x);

// Transforms each row. Of the transforms, only probit touches a lone score.
void transform_scores(Tensor& scores, Transform transform);

// What the lone score s of a binary classifier stands for: the classes get 1 - s and s, or -s and s.
enum class LoneScore : uint8_t { probability, margin };
// The final scores of both classes. The logistic function takes any score for a margin, probit takes any for
// a probability, and a softmax leaves the pair as it is.
Tensor paired_scores(const KernelCall& call, const Tensor& scores, LoneScore meaning, Transform transform);

// For each row, the first column with the highest score.
Ints top_columns(const Tensor& scores);
// For each row, 1 if the score in `column` is above `threshold`, else 0.
Ints exceeding(const Tensor& scores, int64_t column, double threshold);

// Not empty.
Tensor class_labels(const Node& node);

void set_classifier_shapes(ShapeCall& call, ElementType label_type, int64_t columns);
// `winners` has a position in `labels` for each row.
void set_classifier_results(KernelCall& call, const Tensor& labels, const Ints& winners, Tensor scores);

}  // namespace onnxhone::ml
