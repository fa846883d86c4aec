#include "ir/traversal.h"

#include <algorithm>
#include <unordered_set>

namespace onnxhone {

void for_each_graph(const Graph& graph, FunctionRef<void(const Graph&)> visit) {
  visit(graph);
  for (const Node& node : graph.nodes()) {
    for (const Graph* body : node.bodies()) for_each_graph(*body, visit);
  }
}

void for_each_node(const Graph& graph, FunctionRef<void(const Node&)> visit) {
  for (const Node& node : graph.nodes()) {
    visit(node);
    for (const Graph* body : node.bodies()) for_each_node(*body, visit);
  }
}

void for_each_value(const Graph& graph, FunctionRef<void(const Value&)> visit) {
  for (const Value* input : graph.inputs()) {
    if (input->is_input()) visit(*input);
  }
  for (const Value* initializer : graph.initializers()) {
    if (initializer->initializer() && !initializer->is_input()) visit(*initializer);
  }
  for (const Node& node : graph.nodes()) {
    for (const Value* output : node.outputs()) {
      if (!output->name.empty()) visit(*output);
    }
  }
}

bool is_within(const Graph& inner, const Graph& outer) {
  return &inner == &outer || (inner.owner() && is_within(inner.owner()->graph(), outer));
}

const Node* ancestor_in(const Graph& graph, const Node& node) {
  const Node* ancestor = &node;
  while (ancestor && &ancestor->graph() != &graph) ancestor = ancestor->graph().owner();
  return ancestor;
}

bool is_available_at(const Value& value, const Node& node) {
  const Node* reader = ancestor_in(value.graph(), node);
  const Node* producer = value.producer();
  if (!producer) return reader && (value.is_input() || value.initializer());
  return reader && producer->is_attached() && producer->precedes(*reader);
}

Values captures(const Node& node) {
  Values captured;
  std::unordered_set<const Value*> seen;
  for (const Graph* body : node.bodies()) {
    const auto collect = [&](const Node& reader) {
      for (const Value* input : reader.inputs()) {
        if (input && !is_within(input->graph(), *body) && seen.insert(input).second)
          captured.push_back(input);
      }
    };
    for_each_node(*body, collect);
    for_each_graph(*body, [&](const Graph& graph) { collect(graph.sink()); });
  }
  return captured;
}

void sort_nodes(std::vector<const Node*>& nodes) {
  std::ranges::sort(nodes, [](const Node* a, const Node* b) { return a->precedes(*b); });
}

std::vector<const Node*> readers_of(const Value& value) {
  std::vector<const Node*> readers;
  for (const Use& use : value.uses()) {
    const Node* reader = ancestor_in(value.graph(), *use.node);
    if (reader && !reader->is_sink()) readers.push_back(reader);
  }
  sort_nodes(readers);
  readers.erase(std::ranges::unique(readers).begin(), readers.end());
  return readers;
}

void count_ops(const Graph& graph, OpCounts& counts) {
  for_each_node(graph, [&](const Node& node) {
    if (!node.is(Op::Constant)) ++counts[node.op_type()];
  });
}

}  // namespace onnxhone
