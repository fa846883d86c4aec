// Sizes on which ONNX and the runtimes disagree.
#pragma once

#include <unordered_set>

#include "ir/graph.h"

namespace onnxhone {

// Whether the node reads only constants, and runtimes would still give it results of different shapes.
bool has_disputed_constant(const Node& node);

// In ceil_mode, runtimes drop a pool's last window if it starts beyond the input. Before opset 22, ONNX's
// inference counts it, so its checker refuses a model that declares the true size.
// Whether the node is such a pool, by the facts of its input and its result.
bool has_disputed_size(const Node& node);

// The results of those pools and of other nodes that libonnx misreads, and all that is computed from them, in
// subgraphs too.
std::unordered_set<const Value*> disputed_values(const Graph& graph);

}  // namespace onnxhone
