// Inference for a reader: it leaves out no subgraph, and tells where shapes do not fit.
#pragma once

#include "interpreter/inference.h"
#include "ir/model.h"

namespace onnxhone::api {

bool is_unknown_operator(const Model& model, const Node& node);

// After `infer_model`, infers the branches that are never taken and, from their declared inputs, the bodies
// of unknown operators. No rewrite may rest on these facts.
void infer_skipped_bodies(Model& model, Inference& inference);

// Sets the fact of every value, even in a branch that is never taken. Fails on a conflict in a node that is
// sure to run, and on one between an output and its declaration. Other conflicts are added to `notes`.
void infer_and_check(Model& model, Strings& notes);

}  // namespace onnxhone::api
