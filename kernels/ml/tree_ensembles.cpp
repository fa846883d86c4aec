// TreeEnsemble, and the TreeEnsembleClassifier and TreeEnsembleRegressor that it replaces.
#include <bit>

#include "ir/convert.h"
#include "kernels/ml/family.h"
#include "kernels/ml/forest.h"
#include "kernels/ml/scores.h"
#include "kernels/movement/copy.h"
#include "kernels/operands.h"

namespace onnxhone {
namespace {

using namespace ml;

Aggregate aggregate_of(const Node& node) {
  if (node.op_type() != "TreeEnsemble")
    return choice_of<Aggregate>(node, "aggregate_function", {"AVERAGE", "SUM", "MIN", "MAX"});
  const int64_t number = node.get<int64_t>("aggregate_function");
  require(number >= 0 && number <= 3, "aggregate_function must lie in 0 to 3, not ", number);
  return static_cast<Aggregate>(number);
}

int64_t target_count(const Node& node) {
  const int64_t count = node.get<int64_t>("n_targets", 1);
  require(count > 0, "n_targets must be positive, not ", count);
  return count;
}

// None, or one per target. A binary classifier may have one for its first class alone.
std::vector<double> base_values(const Node& node, int64_t targets) {
  std::vector<double> values = to_doubles(any_list(node, {"base_values", "base_values_as_tensor"}));
  const bool is_lone = values.size() == 1 && targets == 2 && node.op_type() == "TreeEnsembleClassifier";
  if (!values.empty() && !is_lone) require_length("base_values", values.size(), targets);
  return values;
}

void add_base_values(Tensor& scores, std::span<const double> values) {
  for (int64_t row = 0; row < scores.dim(0); ++row) {
    for (auto score = writable_row(scores, row).begin(); const double value : values) *score++ += value;
  }
}

void check_forest(const ShapeCall& call, int64_t targets) {
  const int64_t needed = read_forest(call.node(), targets).features;
  const Dim features = batch_of(call.shape(0)).features;
  require(!below(features, needed), "a tree reads feature ", needed - 1, ", but the input has ", features);
  base_values(call.node(), targets);
}

// As if the trees were balanced.
Dim comparisons(const ShapeCall& call) {
  const Ints& ids = list_of<Ints>(call.node(), "nodes_treeids");
  size_t trees = list_of<Ints>(call.node(), "tree_roots").size();
  for (size_t i = 0; i < ids.size(); ++i) trees += i == 0 || ids[i] != ids[i - 1];
  const size_t nodes = list_of<Ints>(call.node(), "nodes_featureids").size();
  return batch_of(call.shape(0)).rows *
         static_cast<int64_t>(trees * std::bit_width(nodes / std::max<size_t>(trees, 1)));
}

void regressor_shape(ShapeCall& call) {
  const int64_t targets = target_count(call.node());
  check_forest(call, targets);
  aggregate_of(call.node());
  transform_of(call.node());
  call.set_shape(0, Dims{batch_of(call.shape(0)).rows, targets});
}

void regressor_kernel(KernelCall& call) {
  const Node& node = call.node();
  const Forest forest = read_forest(node, target_count(node));
  Tensor scores = tally_votes(call, forest, aggregate_of(node)).scores;
  add_base_values(scores, base_values(node, forest.targets));
  transform_scores(scores, transform_of(node));
  call.set_output(0, std::move(scores));
}

void classifier_shape(ShapeCall& call) {
  const Tensor labels = class_labels(call.node());
  check_forest(call, labels.size());
  set_classifier_shapes(call, labels.type(), labels.size());
}

// The class that gets all the votes of a binary classifier, if one does. Whichever it is, its score then
// speaks for the second class.
std::optional<int64_t> sole_target(const Forest& forest) {
  if (forest.targets != 2 || forest.votes.empty()) return std::nullopt;
  const int64_t target = forest.votes.front().target;
  const bool is_sole =
      std::ranges::count(forest.votes, target, &Forest::Vote::target) == std::ssize(forest.votes);
  return is_sole ? std::optional(target) : std::nullopt;
}

// A class with no vote and no base value has the score 0, but does not win against negative scores.
Ints top_voted(const Tally& tally, int64_t base_value_count) {
  const std::span<const double> scores = tally.scores.values<double>();
  const std::span<const bool> has_vote = tally.has_vote.values<bool>();
  const int64_t classes = tally.scores.dim(1);
  Ints winners;
  for (int64_t first = 0; first < tally.scores.size(); first += classes) {
    std::optional<int64_t> best;
    for (int64_t i = 0; i < classes; ++i) {
      const bool competes = has_vote[first + i] || i < base_value_count;
      if (competes && (!best || scores[first + i] > scores[first + *best])) best = i;
    }
    winners.push_back(best.value_or(0));
  }
  return winners;
}

void classifier_kernel(KernelCall& call) {
  const Node& node = call.node();
  const Tensor labels = class_labels(node);
  const Forest forest = read_forest(node, labels.size());
  const std::vector<double> base = base_values(node, forest.targets);
  Tally tally = tally_votes(call, forest, Aggregate::sum);
  add_base_values(tally.scores, base);

  const std::optional<int64_t> sole = sole_target(forest);
  const bool is_margin =
      std::ranges::any_of(forest.votes, [](const Forest::Vote& vote) { return vote.weight < 0; });
  const Ints winners =
      sole ? exceeding(tally.scores, *sole, is_margin ? 0 : 0.5) : top_voted(tally, std::ssize(base));
  if (sole == 0 && base.size() < 2) {
    const LoneScore meaning = is_margin ? LoneScore::margin : LoneScore::probability;
    tally.scores = paired_scores(call, sliced(call, tally.scores, 1, 0, 1), meaning, transform_of(node));
  } else {
    transform_scores(tally.scores, transform_of(node));
  }
  set_classifier_results(call, labels, winners, std::move(tally.scores));
}

}  // namespace

Operators tree_ensemble_operators() {
  Operators operators{{"TreeEnsemble", regressor_shape, regressor_kernel},
                      {"TreeEnsembleClassifier", classifier_shape, classifier_kernel},
                      {"TreeEnsembleRegressor", regressor_shape, regressor_kernel}};
  for (Operator& op : operators) op.multiply_adds = comparisons;
  return operators;
}

}  // namespace onnxhone
