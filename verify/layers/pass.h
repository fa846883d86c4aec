// Runs of both models side by side, in which each layer of the candidate gets the original's inputs.
#pragma once

#include "verify/comparison.h"
#include "verify/layers/pairing.h"

namespace onnxhone {

struct Sides {
  Side original, candidate;
  RunOptions options;
  std::optional<Tolerance> tolerance;
};

struct JudgedPair {
  Pair pair;
  // Without what `Surveyor` adds.
  Layer layer;
  // The positions of the pairs whose values flow into the candidate's layer.
  std::vector<size_t> sources;
  // The two have so little in common that they may be different quantities.
  bool is_far = false;
  // For the first layers that differ: a pair within the layer that holds the fault.
  std::optional<Pair> narrower;

  bool differs() const { return layer.status == Layer::Status::differs; }
  // The local error as a relative RMS. Infinite if the two cannot be compared.
  double error() const;
  // Whether it differs far less than it did in `earlier`, where the candidate had more of the original's
  // values.
  bool is_better_than(const JudgedPair& earlier) const {
    return earlier.differs() && error() < 0.3 * earlier.error();
  }
  // Whether nothing but a likeness by chance has paired the two.
  bool is_unrelated() const;
};

// In the order of `pairs`.
std::vector<JudgedPair> judge_pairs(const Sides& sides, std::span<const Pair> pairs);

// Leaves the candidate its own value at the `marked` pairs of an earlier pass, and marks also those that
// inherit a difference from them, up to where it ends.
std::vector<bool> follow_differences(const Sides& sides, std::span<const JudgedPair> earlier,
                                     std::vector<bool> marked);

}  // namespace onnxhone
