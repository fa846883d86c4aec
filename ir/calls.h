#pragma once

#include "ir/model.h"

namespace onnxhone {

// Fails if two local functions have one name, or if one calls itself, directly or through others.
void check_calls(const Model& model);

// Removes the functions that the main graph does not reach. A graph in a function's defaults counts as its
// own.
void drop_uncalled_functions(Model& model);

}  // namespace onnxhone
