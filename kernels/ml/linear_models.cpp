// LinearClassifier and LinearRegressor.
#include "kernels/ml/linear_models.h"

#include "ir/convert.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/ml/family.h"
#include "kernels/ml/scores.h"

namespace onnxhone {
namespace ml {

void check_vectors(const ShapeCall& call, std::string_view name, int64_t count) {
  const int64_t length = std::ssize(list_of<Floats>(call.node(), name));
  const Dim features = batch_of(call.shape(0)).features;
  require(count > 0 && length % count == 0 && !differ(features, length / count), name, " has ", length,
          " elements, which are not ", count, " vectors of ", features, " features");
}

Tensor affine_scores(const KernelCall& call, const Tensor& x, const Floats& vectors, int64_t count,
                     const Floats& offsets) {
  const Tensor addend = offsets.empty() ? Tensor() : converted(Tensor::list(offsets), ElementType::float64);
  return multiply(
      call, {.a = x, .b = Tensor::of({count, x.dim(1)}, vectors), .transpose_b = true, .addend = addend});
}

Dim coefficient_work(const ShapeCall& call) {
  const auto length = [&](std::string_view name) { return std::ssize(list_of<Floats>(call.node(), name)); };
  return batch_of(call.shape(0)).rows * (length("coefficients") + length("support_vectors"));
}

}  // namespace ml

namespace {

using namespace ml;

Tensor linear_scores(const KernelCall& call, int64_t count) {
  return affine_scores(call, feature_matrix(call), list_of<Floats>(call.node(), "coefficients"), count,
                       list_of<Floats>(call.node(), "intercepts"));
}

void regressor_shape(ShapeCall& call) {
  const int64_t targets = call.node().get<int64_t>("targets");
  const Floats& intercepts = list_of<Floats>(call.node(), "intercepts");
  check_vectors(call, "coefficients", targets);
  if (!intercepts.empty()) require_length("intercepts", intercepts.size(), targets);
  transform_of(call.node());
  call.set_shape(0, Dims{batch_of(call.shape(0)).rows, targets});
}

void regressor_kernel(KernelCall& call) {
  Tensor scores = linear_scores(call, call.node().get<int64_t>("targets"));
  transform_scores(scores, transform_of(call.node()));
  call.set_output(0, std::move(scores));
}

// A model has a vector of coefficients per class, or a single one that tells two classes apart.
struct Classes {
  Tensor labels;
  int64_t vectors, columns;
};

Classes classes_of(const Node& node) {
  const Tensor labels = any_list(node, {"classlabels_strings", "classlabels_ints"});
  const int64_t intercepts = std::ssize(list_of<Floats>(node, "intercepts"));
  const int64_t vectors = intercepts > 0 ? intercepts : labels.size();
  if (vectors == 1 && labels.size() < 2) {
    // The two sides have no names, and are called 0 and 1.
    const bool is_text = labels.type() == ElementType::string && labels.size() > 0;
    return {is_text ? Tensor::list(Strings{"0", "1"}) : Tensor::list(count_up(2)), 1, 1};
  }
  require(vectors == labels.size() || (vectors == 1 && labels.size() == 2), "it has ", vectors,
          " intercepts for ", labels.size(), " classes");
  return {labels, vectors, labels.size()};
}

void classifier_shape(ShapeCall& call) {
  const Classes classes = classes_of(call.node());
  check_vectors(call, "coefficients", classes.vectors);
  set_classifier_shapes(call, classes.labels.type(), classes.columns);
}

void classifier_kernel(KernelCall& call) {
  const Classes classes = classes_of(call.node());
  const Transform transform = transform_of(call.node());
  Tensor scores = linear_scores(call, classes.vectors);
  const Ints winners = classes.vectors == 1 ? exceeding(scores, 0, 0) : top_columns(scores);
  if (classes.vectors == classes.columns) {
    transform_scores(scores, transform);
  } else {
    scores = paired_scores(call, scores, LoneScore::probability, transform);
  }
  set_classifier_results(call, classes.labels, winners, std::move(scores));
}

}  // namespace

Operators linear_model_operators() {
  return {{.name = "LinearClassifier",
           .shape = classifier_shape,
           .kernel = classifier_kernel,
           .multiply_adds = coefficient_work},
          {.name = "LinearRegressor",
           .shape = regressor_shape,
           .kernel = regressor_kernel,
           .multiply_adds = coefficient_work}};
}

}  // namespace onnxhone
