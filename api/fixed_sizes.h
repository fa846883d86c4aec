// Writes the sizes of --dim and --input-shape into a model.
#pragma once

#include "verify/inputs.h"

namespace onnxhone::api {

// Moves the sizes and shapes from `spec`, which has been checked, into the model's declared types. False if
// there are none.
bool fix_sizes(Model& model, InputSpec& spec);

// Declares each size of an output that inference has found to be constant.
void declare_constant_output_sizes(Model& model);

}  // namespace onnxhone::api
