// Adds nodes to a graph without regard to how its opset spells their parameters.
#pragma once

#include <string>

#include "ir/model.h"
#include "ir/names.h"

namespace onnxhone {

struct Builder {
  Graph* graph;
  // The graph that takes new constants as initializers. Null in a function, which has Constant nodes instead.
  Graph* home_of_constants;
  FreshNames* names;
  // New nodes go before this one or, if it is null, at the end.
  const Node* successor = nullptr;

  int opset() const { return graph->opsets().version(); }
  const Schema& schema(Op op) const { return graph->opsets().schema(op); }

  const Value& constant(Tensor tensor, const std::string& stem) const;
  // A parameter such as {"axes", Ints{1}} becomes an attribute or a constant input, as the opset has it.
  const Value& add(Op op, Values inputs, Attributes parameters, const std::string& stem) const;
  // The same, but the node has no outputs yet.
  Node& add_node(Op op, Values inputs, Attributes parameters, const std::string& stem) const;
};

// That of the release of ONNX that brought the opset.
int64_t ir_version_for(int opset);

}  // namespace onnxhone
