// Tells rounding from error, by measuring how much the original itself rounds.
#pragma once

#include <span>

#include "ir/function_ref.h"
#include "verify/comparison.h"

namespace onnxhone {

// A value on which the two models are more than a few ulps apart.
struct Suspect {
  // Among the tensors that a rerun returns.
  size_t position;
  Tensor original, candidate;

  // The candidate's error over the largest that rounding gave the original, and the most that is sound.
  double ratio = 0, max_ratio = 0;
  // That largest error over the size of the value.
  double relative_noise = 0;

  bool is_rounding() const { return ratio <= max_ratio; }
};

// Runs the original again on the same inputs: in float64 for 0, and with other roundings for each later
// number. Returns no tensors if that run fails.
using Rerun = FunctionRef<std::vector<Tensor>(int number)>;

// Sets the ratios.
void measure_against_rounding(std::span<Suspect> suspects, Rerun rerun);

}  // namespace onnxhone
