// Inference for a reader: it leaves out no subgraph, and tells where shapes do not fit.
#pragma once

#include "ir/model.h"

namespace onnxhone::api {

// Sets the fact of every value, even in a branch that is never taken. Fails on a conflict in a node that is
// sure to run, and on one between an output and its declaration. Other conflicts are added to `notes`.
void infer_and_check(Model& model, Strings& notes);

}  // namespace onnxhone::api
