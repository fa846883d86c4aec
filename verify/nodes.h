// Lists of nodes, for changes that cannot be made during a walk.
#pragma once

#include "ir/model.h"
#include "ir/traversal.h"

namespace onnxhone {

// Of the main graph and its subgraphs, in order.
inline std::vector<const Node*> nodes_where(const Model& model, FunctionRef<bool(const Node&)> test) {
  std::vector<const Node*> nodes;
  for_each_node(*model.graph, [&](const Node& node) {
    if (test(node)) nodes.push_back(&node);
  });
  return nodes;
}

}  // namespace onnxhone
