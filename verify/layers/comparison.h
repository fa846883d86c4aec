// Compares two models layer by layer, on one set of inputs.
#pragma once

#include "verify/layers/pass.h"

namespace onnxhone {

class LayerComparison {
 public:
  // Pairs the values and judges each layer. Fails with Unsupported if a run passes a limit.
  LayerComparison(const Model& original, const Model& candidate, const Interface& interface,
                  std::span<const NamedDatum> feeds, const RunOptions& run_options,
                  const std::optional<Tolerance>& tolerance, const LayerOptions& options);

  // Null if no layer differs.
  const Layer* first_difference() const;
  // Runs both models once more, each on its own, for the accumulated errors.
  std::vector<Layer> layers() const;

 private:
  std::vector<JudgedPair> judge_without(std::span<const Pair> pairs, const std::vector<bool>& dropped) const;
  void hear_appeals(std::span<const Pair> pairs);
  std::vector<const JudgedPair*> one_for_each_original() const;

  const RunOptions run_options_;
  const std::optional<Tolerance> tolerance_;
  const LayerOptions& options_;
  const Side original_, candidate_;
  std::vector<JudgedPair> judged_;
};

}  // namespace onnxhone
