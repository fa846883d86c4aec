// Finds the nodes that a kernel may take as its tail (kernels/linear/tail.h).
#pragma once

#include <vector>

#include "ir/function_ref.h"
#include "ir/model.h"
#include "kernels/linear/tail.h"

namespace onnxhone {

// A node that is the only reader of the result before it.
struct TailNode {
  const Node* node;
  // The input at which it reads that result.
  int input;
  // The other input of a sum. Null if the node clamps.
  const Value* addend = nullptr;
  Tail::Clamp clamp{};
};

// `is_ready` tells whether a value has been computed by the time that `node` runs.
std::vector<TailNode> tail_nodes_of(const Model& model, const Node& node,
                                    FunctionRef<bool(const Value&)> is_ready);

}  // namespace onnxhone
