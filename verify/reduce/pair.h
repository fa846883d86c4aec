// Shrinks two models for as long as they verify as different.
#pragma once

#include "verify/verify.h"

namespace onnxhone {

struct ReducedPair {
  // They have one interface, with the original's names and with constant sizes.
  Model original, candidate;
  // For the `required_inputs()` of either, in their order: the values that the whole original has there.
  std::vector<NamedDatum> inputs;
  // Of these models on these inputs.
  Verification verification;
  // How many pairs were verified on the way.
  int64_t tries = 0;
};

// Fails unless the models have matching interfaces and are different. With `options.layers`, a layer that
// differs is enough.
ReducedPair reduce_pair(const Model& original, const Model& candidate, const VerifyOptions& options);

}  // namespace onnxhone
