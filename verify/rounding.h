// Tells rounding from error, by measuring how much the original itself rounds.
#pragma once

#include <random>
#include <span>

#include "interpreter/engine.h"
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

// Sets the ratios. `leeway` multiplies the most that is sound.
void measure_against_rounding(std::span<Suspect> suspects, Rerun rerun, double leeway = 1);

// With room for the wider tensors.
RunOptions in_float64(RunOptions options);
// With each element moved by up to an ulp: in place, if nothing shares the tensor.
Tensor nudged(Tensor tensor, std::mt19937_64& random);

// To two digits or more.
std::string ratio_text(double ratio);

}  // namespace onnxhone
