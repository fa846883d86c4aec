// Types for the results of operators that we cannot run, where the model does not declare them.
#pragma once

#include <span>

#include "ir/model.h"

namespace onnxhone {

struct MadeUpResult {
  // Of the main graph. Its stored type is what the model declares of the result.
  Value* input;
  // The copy of it that the result's readers read.
  const Value* value;
  // Of the node that gave the result.
  Values operands;
};

// Completes the stored types of the inputs, which are in the order of their nodes. Each guess is tried by
// inference on the nodes that follow. Returns whether any was needed.
bool guess_types(Model& model, std::span<const MadeUpResult> results);

}  // namespace onnxhone
