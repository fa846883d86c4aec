#pragma once

#include "ir/graph.h"

namespace onnxhone {

// Null unless the node is an If whose condition is shown to be the same in every run.
const Graph* taken_branch(const Node& node);

}  // namespace onnxhone
