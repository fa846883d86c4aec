// Questions about nodes and their operands, none of which needs facts.
#pragma once

#include <initializer_list>

#include "ir/model.h"

namespace onnxhone {

std::vector<const Node*> main_nodes(const Model& model);
// Of the main graph and its subgraphs, in order. It is a list, so that the graphs may change meanwhile.
std::vector<const Node*> nodes_where(const Model& model, FunctionRef<bool(const Node&)> test);

bool is_any(const Node& node, std::initializer_list<Op> ops);
bool same_attributes(const Attributes& a, const Attributes& b);

// The values that a node reads, those that its bodies capture included, each once.
Values distinct_operands(const Node& node);
// The tensor of an initializer that no caller can override, or of a Constant node.
Tensor literal_of(const Value& value);

}  // namespace onnxhone
