// Walks over nested graphs, and questions about scope.
#pragma once

#include <map>

#include "ir/graph.h"

namespace onnxhone {

// Visits `graph` and then all graphs nested in it.
void for_each_graph(const Graph& graph, FunctionRef<void(const Graph&)> visit);
// Visits the nodes in order, each before those of its bodies.
void for_each_node(const Graph& graph, FunctionRef<void(const Node&)> visit);
// Visits the inputs, the initializers and the nodes' outputs of this graph alone, each once.
void for_each_value(const Graph& graph, FunctionRef<void(const Value&)> visit);

// Whether `inner` is `outer` or nested in it.
bool is_within(const Graph& inner, const Graph& outer);
// `node` itself if it is in `graph`, else the node of `graph` whose bodies hold it, else null.
const Node* ancestor_in(const Graph& graph, const Node& node);
// Whether `value` exists by the time that `node` runs.
bool is_available_at(const Value& value, const Node& node);

// The values of enclosing graphs that the node's bodies read, each once, in order of first use.
Values captures(const Node& node);
// The nodes of the value's own graph that read it, themselves or in a body, in order.
std::vector<const Node*> readers_of(const Value& value);
// Puts nodes of one graph in the order in which they run.
void sort_nodes(std::vector<const Node*>& nodes);

// The number of nodes of each operator type, subgraphs included and Constant nodes left out.
using OpCounts = std::map<std::string, int64_t>;
void count_ops(const Graph& graph, OpCounts& counts);

}  // namespace onnxhone
