#pragma once

#include "ir/graph.h"

namespace onnxhone {

// Bounds on the elements of a mask or a bias that are not NaN, as far as the nodes just before it tell. They
// may be infinite.
Dim::Range element_bounds(const Value& value);

}  // namespace onnxhone
