// One run of both models side by side, in which each layer of the candidate gets the original's inputs.
#pragma once

#include "verify/comparison.h"
#include "verify/layers/pairing.h"

namespace onnxhone {

struct JudgedPair {
  Pair pair;
  // Without what `Surveyor` adds.
  Layer layer;
  // The positions of the pairs whose values flow into the candidate's layer.
  std::vector<size_t> sources;
  // The two have so little in common that they may be different quantities.
  bool is_far = false;
};

// Whether nothing but a likeness by chance has paired the two.
bool is_unrelated(const JudgedPair& judged);

// In the order of `pairs`.
std::vector<JudgedPair> judge_pairs(const Side& original, const Side& candidate, std::span<const Pair> pairs,
                                    const RunOptions& options, const std::optional<Tolerance>& tolerance);

}  // namespace onnxhone
