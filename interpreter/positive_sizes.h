#pragma once

#include "interpreter/inference.h"

namespace onnxhone {

// A Reshape with a -1 fails if another of its sizes is 0. Where one runs on every input, the symbols that
// would make it fail are thus positive in every valid input. This marks them so in the inputs' facts, and
// infers all other facts again. False if it found no new ones.
bool find_positive_sizes(Graph& main_graph, Inference& inference);

}  // namespace onnxhone
