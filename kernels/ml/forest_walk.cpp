#include <cmath>

#include "kernels/ml/forest.h"
#include "kernels/tuned/team.h"

namespace onnxhone::ml {
namespace {

using Test = Forest::Test;
using Vertex = Forest::Vertex;

// These pass one tree after another, so that a tree is fetched into the cache once for all of them.
constexpr int64_t rows_per_block = 128;
constexpr int64_t cost_per_walk = 64;

bool passes(const Forest& forest, const Vertex& vertex, double value) {
  if (std::isnan(value)) return vertex.nan_is_true;
  switch (vertex.test) {
    case Test::at_most: return value <= vertex.threshold;
    case Test::below: return value < vertex.threshold;
    case Test::at_least: return value >= vertex.threshold;
    case Test::above: return value > vertex.threshold;
    case Test::equal: return value == vertex.threshold;
    case Test::unequal: return value != vertex.threshold;
    default:
      return std::ranges::binary_search(std::span(forest.members).subspan(vertex.first, vertex.count), value);
  }
}

std::span<const Forest::Vote> votes_for(const Forest& forest, int32_t root,
                                        std::span<const double> features) {
  const Vertex* vertex = &forest.vertices[root];
  while (vertex->test != Test::leaf)
    vertex = &forest.vertices[passes(forest, *vertex, features[vertex->feature]) ? vertex->if_true
                                                                                 : vertex->if_false];
  return std::span(forest.votes).subspan(vertex->first, vertex->count);
}

// The type in which the model compares. A float64 run has widened the features, and they are rounded back:
// 0.1 is below a float32 threshold of 0.1, but in float32 it is that threshold.
ElementType comparison_type(const KernelCall& call, const Forest& forest) {
  const ElementType given = call.input(0).type();
  if (!is_float(given)) return forest.threshold_type;
  const int scores = call.output_count() - 1;
  if (given == ElementType::float32 || call.output_type(scores) == ElementType::float32) return given;
  const Value& input = call.node().input(0);
  const ElementType declared = input.stored.type ? input.stored.type->element : input.element_type();
  return is_ordinary_float(declared) ? declared : forest.threshold_type;
}

// Ten trees may cast five votes of 0.1 for each of two classes. Rounding then picks the winner, so unless the
// features are float64, votes are summed in float32 and in the order of the trees, as in onnxruntime.
double combined(double score, double weight, Aggregate aggregate, bool is_wide) {
  if (aggregate == Aggregate::min) return std::min(score, weight);
  if (aggregate == Aggregate::max) return std::max(score, weight);
  return is_wide ? score + weight : static_cast<float>(score + weight);
}

}  // namespace

Tally tally_votes(const KernelCall& call, const Forest& forest, Aggregate aggregate) {
  const Tensor& input = call.input(0);
  const int64_t rows = input.rank() == 2 ? input.dim(0) : 1;
  const Tensor x =
      converted_in(call, converted_in(call, input, comparison_type(call, forest)), ElementType::float64);
  const bool is_wide = input.type() == ElementType::float64 ||
                       forest.threshold_type == ElementType::float64 ||
                       call.output_type(call.output_count() - 1) == ElementType::float64;
  Tally tally{call.temporary(ElementType::float64, {rows, forest.targets}),
              call.temporary(ElementType::boolean, {rows, forest.targets})};
  const std::span<double> scores = tally.scores.writable<double>();
  const std::span<bool> has_vote = tally.has_vote.writable<bool>();
  std::ranges::fill(scores, 0);
  std::ranges::fill(has_vote, false);

  const auto walk = [&](int32_t root, int64_t row) {
    for (const auto& [target, weight] : votes_for(forest, root, row_of(x, row))) {
      const int64_t at = row * forest.targets + target;
      scores[at] = has_vote[at] ? combined(scores[at], weight, aggregate, is_wide) : weight;
      has_vote[at] = true;
    }
  };
  call.team().parallel_for(rows, cost_per_walk * std::ssize(forest.roots), [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += rows_per_block) {
      for (const int32_t root : forest.roots) {
        for (int64_t row = first; row < std::min(first + rows_per_block, end); ++row) walk(root, row);
      }
    }
  });
  if (aggregate == Aggregate::average && !forest.roots.empty()) {
    for (double& score : scores) score /= static_cast<double>(forest.roots.size());
  }
  return tally;
}

}  // namespace onnxhone::ml
