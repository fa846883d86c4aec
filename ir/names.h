#pragma once

#include "ir/model.h"

namespace onnxhone {

// Makes the names of values unique wherever ONNX requires it, and the names of nodes unique in each graph.
// The inputs and outputs of the main graph keep theirs; of other holders of a name, the first does. A value
// with no name is given one if it is used. A valid model is not changed.
void settle_names(Model& model);

}  // namespace onnxhone
