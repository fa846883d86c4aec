// Writes the sizes of --dim and --input-shape into a model.
#pragma once

#include "verify/inputs.h"

namespace onnxhone::api {

// Some exporters declare an open size as 0. Whether `spec` shows that, by another size for such an axis.
bool takes_zero_for_open(const Graph& graph, const InputSpec& spec);

// Moves the sizes and shapes from `spec`, which has been checked, into the model's declared types. False if
// there are none. Either way, if the model takes 0 for an open size, all that it declares so are opened.
bool fix_sizes(Model& model, InputSpec& spec);

// Declares each size of an output that inference has found to be constant.
void declare_constant_output_sizes(Model& model);

}  // namespace onnxhone::api
