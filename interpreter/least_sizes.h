#pragma once

#include "interpreter/inference.h"

namespace onnxhone {

// Some sizes of an input are too small for the graph: a Conv needs room for its window, and a Reshape with a
// -1 fails if another of its sizes is 0. This gives the symbols in the inputs' facts the lower bounds that
// follow, and infers all other facts again. False if it found no new bound.
bool find_least_sizes(Graph& main_graph, Inference& inference);

}  // namespace onnxhone
