#pragma once

#include "ir/model.h"

namespace onnxhone {

// Fails if two local functions have one name, or if one calls itself, directly or through others.
void check_calls(const Model& model);

}  // namespace onnxhone
