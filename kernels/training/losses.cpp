// NegativeLogLikelihoodLoss, and SoftmaxCrossEntropyLoss, which is the same after a LogSoftmax.
#include "ir/convert.h"
#include "kernels/operands.h"
#include "kernels/reduction/formulas.h"
#include "kernels/training/family.h"

namespace onnxhone {
namespace {

enum class Reduction { mean, sum, none };

Reduction reduction_of(const Node& node) {
  return choice_of<Reduction>(node, "reduction", {"mean", "sum", "none"});
}

// The scores are [batch, classes, ...], and the labels lack the axis of the classes.
void loss_shape(ShapeCall& call) {
  const Dims& scores = call.shape(0);
  const Dims& labels = call.shape(1);
  require(scores.size() >= 2, "the scores must have axes for the batch and the classes, but have the shape ",
          scores);
  require(is_integer(call.element_type(1)) || call.element_type(1) == ElementType::undefined,
          "the labels must be integers, not ", call.element_type(1));
  require(labels.size() + 1 == scores.size(), "the labels ", labels, " do not fit the scores ", scores);
  Dims samples;
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    samples.push_back(unify(scores[axis == 0 ? 0 : axis + 1], labels[axis], "the labels ", labels,
                            " do not fit the scores ", scores));
  }
  if (call.has_input(2)) {
    require(call.rank(2) == 1 && !differ(call.shape(2)[0], scores[1]), "the weights must have the shape [",
            scores[1], "], not ", call.shape(2));
  }
  call.set_shape(0, reduction_of(call.node()) == Reduction::none ? samples : Dims{});
  call.set_shape(1, scores);
}

// The mean is weighted, so it is NaN where every label is ignored.
template <class T>
void store_loss(KernelCall& call, const Tensor& log_probabilities) {
  const auto [batch, classes, inner] = split_at(log_probabilities.shape(), 1);
  const std::span<const T> scores = log_probabilities.values<T>();
  const Ints labels = to_ints(call.input(1));
  const T* const weights = call.has_input(2) ? call.input(2).values<T>().data() : nullptr;
  const auto* ignored = call.node().find<int64_t>("ignore_index");
  const Reduction reduction = reduction_of(call.node());
  const std::span<T> result = call.output(0).writable<T>();
  std::ranges::fill(result, 0);
  double total = 0;
  double total_weight = 0;
  for (int64_t i = 0; i < batch * inner; ++i) {
    const int64_t label = labels[i];
    if (ignored && label == *ignored) continue;
    require(label >= 0 && label < classes, "the label ", label, " is out of range for ", classes, " classes");
    const T weight = weights ? weights[label] : 1;
    const T loss = -scores[(i / inner * classes + label) * inner + i % inner] * weight;
    if (reduction == Reduction::none) result[i] = loss;
    total += loss;
    total_weight += weight;
  }
  if (reduction != Reduction::none)
    result[0] = static_cast<T>(reduction == Reduction::mean ? total / total_weight : total);
}

void likelihood_loss(KernelCall& call) {
  dispatch(floats, call.input(0).type(), [&]<class T>() { store_loss<T>(call, call.input(0)); });
}

void cross_entropy_loss(KernelCall& call) {
  const Tensor& scores = call.input(0);
  const AxisSplit lines = split_at(scores.shape(), 1);
  Tensor log_probabilities = call.temporary(scores.type(), scores.shape());
  dispatch(floats, scores.type(), [&]<class T>() {
    vector_loops_of<T>(call).log_softmax({lines.outer, lines.size, lines.inner}, scores.values<T>().data(),
                                         log_probabilities.writable<T>().data(), call.team());
    store_loss<T>(call, log_probabilities);
  });
  if (call.has_output(1)) call.set_output(1, std::move(log_probabilities));
}

}  // namespace

Operators loss_operators() {
  return {
      {"NegativeLogLikelihoodLoss", loss_shape, likelihood_loss},
      {"SoftmaxCrossEntropyLoss", loss_shape, cross_entropy_loss},
  };
}

}  // namespace onnxhone
