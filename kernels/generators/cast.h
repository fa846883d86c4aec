#pragma once

#include "ir/graph.h"

namespace onnxhone {

// The type that a Cast gives. Before opset 6 the attribute holds its name, and since then its number.
ElementType cast_target(const Node& cast);

}  // namespace onnxhone
