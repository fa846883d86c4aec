// SVMClassifier and SVMRegressor. Their attributes are the arrays of a LIBSVM model. Without support vectors,
// the coefficients are those of a linear model.
#include <cmath>
#include <numeric>

#include "kernels/ml/family.h"
#include "kernels/ml/linear_models.h"
#include "kernels/ml/scores.h"
#include "kernels/operands.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

using namespace ml;

struct Similarity {
  enum class Kind : uint8_t { linear, polynomial, radial, sigmoid };

  Kind kind;
  double gamma = 0, offset = 0, degree = 0;

  // From the squared distance for the radial kind, else from the dot product.
  double operator()(double measure) const {
    switch (kind) {
      case Kind::polynomial: return std::pow(gamma * measure + offset, degree);
      case Kind::radial: return std::exp(-gamma * measure);
      case Kind::sigmoid: return std::tanh(gamma * measure + offset);
      default: return measure;
    }
  }
};

Similarity similarity_of(const Node& node) {
  const auto kind = choice_of<Similarity::Kind>(node, "kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  const Floats& parameters = list_of<Floats>(node, "kernel_params");
  if (parameters.empty()) return {kind};
  require_length("kernel_params", parameters.size(), 3);
  return {kind, parameters[0], parameters[1], parameters[2]};
}

// Summed term by term, because |x|² - 2 x·v + |v|² cancels where it matters most.
Tensor squared_distances(const KernelCall& call, const Tensor& x, const Floats& vectors, int64_t count) {
  Tensor distances = call.temporary(ElementType::float64, {x.dim(0), count});
  call.team().parallel_for(x.dim(0), std::ssize(vectors), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const std::span<const double> features = row_of(x, row);
      for (auto element = vectors.begin(); double& distance : writable_row(distances, row)) {
        double sum = 0;
        for (const double feature : features) {
          const double gap = feature - *element++;
          sum += gap * gap;
        }
        distance = sum;
      }
    }
  });
  return distances;
}

// Of each row of the input to each of the `count` support vectors.
Tensor similarities(const KernelCall& call, int64_t count) {
  const Similarity similarity = similarity_of(call.node());
  const Floats& vectors = list_of<Floats>(call.node(), "support_vectors");
  const Tensor x = feature_matrix(call);
  Tensor result = similarity.kind == Similarity::Kind::radial ? squared_distances(call, x, vectors, count)
                                                              : affine_scores(call, x, vectors, count, {});
  for (double& element : result.writable<double>()) element = similarity(element);
  return result;
}

// The first element of rho serves all.
Floats shared_offset(const Node& node) {
  const Floats& rho = list_of<Floats>(node, "rho");
  require(!rho.empty(), "it needs rho");
  return {rho.front()};
}

void regressor_shape(ShapeCall& call) {
  const Node& node = call.node();
  const int64_t count = node.get<int64_t>("n_supports");
  check_vectors(call, count == 0 ? "coefficients" : "support_vectors", count == 0 ? 1 : count);
  if (count > 0) require_length("coefficients", list_of<Floats>(node, "coefficients").size(), count);
  similarity_of(node);
  shared_offset(node);
  call.set_shape(0, Dims{batch_of(call.shape(0)).rows, 1});
}

// As in onnxruntime, post_transform has no effect.
void regressor_kernel(KernelCall& call) {
  const Node& node = call.node();
  const int64_t count = node.get<int64_t>("n_supports");
  Tensor scores = affine_scores(call, count > 0 ? similarities(call, count) : feature_matrix(call),
                                list_of<Floats>(node, "coefficients"), 1, shared_offset(node));
  if (node.flag("one_class")) {
    for (double& score : scores.writable<double>()) score = score > 0 ? 1 : -1;
  }
  call.set_output(0, std::move(scores));
}

// One decision function per pair of classes, in the order (0,1), (0,2), ..., (1,2), ...
class PairwiseModel {
 public:
  PairwiseModel(const Node& node, int64_t classes)
      : classes_(classes),
        coefficients_(list_of<Floats>(node, "coefficients")),
        rho_(list_of<Floats>(node, "rho")),
        slopes_(list_of<Floats>(node, "prob_a")),
        intercepts_(list_of<Floats>(node, "prob_b")) {
    const Ints& counts = list_of<Ints>(node, "vectors_per_class");
    for (const int64_t count : counts) {
      require(count >= 0, "vectors_per_class must not be negative");
      starts_.push_back(checked_add(starts_.back(), count));
    }
    if (vectors() == 0) return;
    require(classes >= 2, "it needs two classes or more");
    require_length("vectors_per_class", counts.size(), classes);
    require_length("coefficients", coefficients_.size(), checked_multiply(classes - 1, vectors()));
    require_length("rho", rho_.size(), pairs());
    require_length("prob_b", intercepts_.size(), std::ssize(slopes_));
    if (has_probabilities()) require_length("prob_a", slopes_.size(), pairs());
  }

  int64_t vectors() const { return starts_.back(); }
  int64_t pairs() const { return classes_ * (classes_ - 1) / 2; }
  bool has_probabilities() const { return !slopes_.empty(); }

  // Returns the first class that wins the most pairs.
  int64_t decide(std::span<const double> similarities, std::span<double> decisions) const {
    Ints wins(classes_);
    for (int64_t i = 0, pair = 0; i < classes_; ++i) {
      for (int64_t j = i + 1; j < classes_; ++j, ++pair) {
        decisions[pair] = support(similarities, i, j - 1) + support(similarities, j, i) + rho_[pair];
        ++wins[decisions[pair] > 0 ? i : j];
      }
    }
    return std::ranges::max_element(wins) - wins.begin();
  }

  // The matrix Q of the form pᵀQp = Σ (r_ji p_i - r_ij p_j)² over the pairs, where r_ij is Platt's estimate
  // that i wins against j.
  std::vector<double> disagreement(std::span<const double> decisions) const {
    constexpr double least = 1e-7;
    std::vector<double> q(classes_ * classes_);
    for (int64_t i = 0, pair = 0; i < classes_; ++i) {
      for (int64_t j = i + 1; j < classes_; ++j, ++pair) {
        const double r =
            std::clamp(logistic(-(slopes_[pair] * decisions[pair] + intercepts_[pair])), least, 1 - least);
        q[i * classes_ + i] += (1 - r) * (1 - r);
        q[j * classes_ + j] += r * r;
        q[i * classes_ + j] = q[j * classes_ + i] = -r * (1 - r);
      }
    }
    return q;
  }

 private:
  // The part of the vectors of one class. They have a row of coefficients for each other class.
  double support(std::span<const double> similarities, int64_t of_class, int64_t row) const {
    double sum = 0;
    for (int64_t v = starts_[of_class]; v < starts_[of_class + 1]; ++v)
      sum += coefficients_[row * vectors() + v] * similarities[v];
    return sum;
  }

  int64_t classes_;
  std::span<const float> coefficients_, rho_, slopes_, intercepts_;
  Ints starts_{0};
};

// Finds the probabilities p that minimize pᵀQp, one coordinate at a time (the second method of Wu, Lin and
// Weng). It stops as early as LIBSVM does: the exact minimum would be 0.001 away from what users expect.
void couple(std::span<const double> q, std::span<double> p) {
  constexpr int max_sweeps = 100;
  const size_t count = p.size();
  const double tolerance = 0.005 / static_cast<double>(count);
  std::ranges::fill(p, 1 / static_cast<double>(count));
  std::vector<double> gradient(count);
  for (size_t i = 0; i < count; ++i) gradient[i] = std::inner_product(p.begin(), p.end(), &q[i * count], 0.0);
  const auto form = [&] { return std::inner_product(p.begin(), p.end(), gradient.begin(), 0.0); };
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    // At the minimum, each element of Qp equals pᵀQp.
    const auto is_settled = [&, level = form()](double slope) { return std::abs(slope - level) < tolerance; };
    if (std::ranges::all_of(gradient, is_settled)) return;
    for (size_t i = 0; i < count; ++i) {
      const double step = (form() - gradient[i]) / q[i * count + i];
      p[i] += step;
      for (size_t j = 0; j < count; ++j) {
        p[j] /= 1 + step;
        gradient[j] = (gradient[j] + step * q[i * count + j]) / (1 + step);
      }
    }
  }
}

void classifier_shape(ShapeCall& call) {
  const Tensor labels = class_labels(call.node());
  const PairwiseModel model(call.node(), labels.size());
  similarity_of(call.node());
  shared_offset(call.node());
  const bool is_linear = model.vectors() == 0;
  check_vectors(call, is_linear ? "coefficients" : "support_vectors",
                is_linear ? labels.size() : model.vectors());
  const bool scores_pairs = !is_linear && !model.has_probabilities() && labels.size() > 2;
  set_classifier_shapes(call, labels.type(), scores_pairs ? model.pairs() : labels.size());
}

void classify_linearly(KernelCall& call, const Tensor& labels) {
  const Floats& coefficients = list_of<Floats>(call.node(), "coefficients");
  Tensor scores =
      affine_scores(call, feature_matrix(call), coefficients, labels.size(), shared_offset(call.node()));
  const Ints winners = top_columns(scores);
  transform_scores(scores, transform_of(call.node()));
  set_classifier_results(call, labels, winners, std::move(scores));
}

// The label comes from the pairs' votes even where there are probabilities, as in LIBSVM.
void classifier_kernel(KernelCall& call) {
  const Tensor labels = class_labels(call.node());
  const PairwiseModel model(call.node(), labels.size());
  if (model.vectors() == 0) return classify_linearly(call, labels);

  const Tensor near = similarities(call, model.vectors());
  const int64_t rows = near.dim(0);
  Tensor decisions = call.temporary(ElementType::float64, {rows, model.pairs()});
  Tensor scores =
      model.has_probabilities() ? call.temporary(ElementType::float64, {rows, labels.size()}) : decisions;
  Ints winners(rows);
  call.team().parallel_for(rows, model.vectors() * labels.size(), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      winners[row] = model.decide(row_of(near, row), writable_row(decisions, row));
      if (model.has_probabilities())
        couple(model.disagreement(row_of(decisions, row)), writable_row(scores, row));
    }
  });
  const Transform transform = transform_of(call.node());
  if (scores.dim(1) == 1) {
    const LoneScore meaning = transform == Transform::none ? LoneScore::margin : LoneScore::probability;
    scores = paired_scores(call, scores, meaning, transform);
  } else {
    transform_scores(scores, transform);
  }
  set_classifier_results(call, labels, winners, std::move(scores));
}

}  // namespace

Operators support_vector_operators() {
  return {{.name = "SVMClassifier",
           .shape = classifier_shape,
           .kernel = classifier_kernel,
           .multiply_adds = coefficient_work},
          {.name = "SVMRegressor",
           .shape = regressor_shape,
           .kernel = regressor_kernel,
           .multiply_adds = coefficient_work}};
}

}  // namespace onnxhone
