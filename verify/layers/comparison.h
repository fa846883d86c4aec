// Compares two models layer by layer, on one set of inputs.
#pragma once

#include "verify/layers/pass.h"
#include "verify/verify.h"

namespace onnxhone {

class LayerComparison {
 public:
  // Pairs the values and judges each layer. Fails with Unsupported if a run passes a limit.
  LayerComparison(const Model& original, const Model& candidate, const Interface& interface,
                  std::span<const NamedDatum> feeds, bool outputs_differ, const VerifyOptions& options);

  // Null if no layer differs.
  const Layer* first_difference() const;
  // Runs both models once more, each on its own, for the accumulated errors.
  std::vector<Layer> layers() const;

 private:
  std::vector<const JudgedPair*> one_for_each_original() const;

  const LayerOptions& options_;
  const Sides sides_;
  const std::vector<JudgedPair> judged_;
};

}  // namespace onnxhone
