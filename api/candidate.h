// One result of the optimizer: how it is made, and how it is checked.
#pragma once

#include <optional>

#include "ir/rename.h"
#include "optimizer/opset/raise.h"
#include "optimizer/optimize.h"
#include "verify/verify.h"

namespace onnxhone::api {

// The same recipe on the same model makes the same rewrites, in the same order.
struct Recipe {
  // The opset of ai.onnx to raise the model to, before the rules run.
  std::optional<int> opset;
  OptimizerOptions optimizer;
  // If set, the result is renamed after them.
  std::optional<RenameOptions> rename;
  // Tests put a faulty one in its place.
  Model (*raise)(Model, int opset) = raise_opset;
};

struct Candidate {
  Model model;
  OptimizerResult result;
  std::optional<Renaming> renaming;
};

Candidate make_candidate(Model model, const Recipe& recipe);

// If the options ask for layers, the candidate's aliases help to pair them.
Verification verify_candidate(const Model& original, const Candidate& candidate,
                              onnxhone::VerifyOptions options);

}  // namespace onnxhone::api
