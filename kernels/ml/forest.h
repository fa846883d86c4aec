// Decision trees in one form, whichever operator's attributes describe them.
#pragma once

#include "kernels/ml/operands.h"

namespace onnxhone::ml {

struct Forest {
  // Numbered as in TreeEnsemble, but for the last.
  enum class Test : uint8_t { at_most, below, at_least, above, equal, unequal, member, leaf };

  struct Vertex {
    double threshold = 0;
    int32_t feature = 0;
    // Among the vertices.
    int32_t if_true = 0, if_false = 0;
    // A leaf's range of `votes`, or a member test's range of `members`.
    int32_t first = 0, count = 0;
    Test test = Test::leaf;
    bool nan_is_true = false;
  };
  struct Vote {
    int64_t target;
    double weight;
  };

  std::vector<Vertex> vertices;
  std::vector<int32_t> roots;
  std::vector<Vote> votes;
  // Each range is sorted.
  std::vector<double> members;
  int64_t targets = 0;
  // As the model stores them.
  ElementType threshold_type = ElementType::float32;
  // The least that the input must have.
  int64_t features = 0;
};

// The trees of a TreeEnsemble, TreeEnsembleClassifier or TreeEnsembleRegressor. Fails on an index out of
// range and on a cycle, so every walk ends at a leaf. Subtrees may be shared.
Forest read_forest(const Node& node, int64_t targets);

// Numbered as in TreeEnsemble.
enum class Aggregate : uint8_t { average, sum, min, max };

// Matrices with a row per example and a column per target.
struct Tally {
  // In float64. Zero where no leaf voted.
  Tensor scores;
  // In bool.
  Tensor has_vote;
};

// Walks every tree for every row of input 0.
Tally tally_votes(const KernelCall& call, const Forest& forest, Aggregate aggregate);

}  // namespace onnxhone::ml
