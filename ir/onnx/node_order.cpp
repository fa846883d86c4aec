#include "ir/onnx/node_order.h"

#include <unordered_map>
#include <unordered_set>

#include <onnx/onnx_pb.h>

#include "ir/error.h"

namespace onnxhone {
namespace {

using Names = std::vector<std::string_view>;

void add_names_read(const onnx::NodeProto& node, Names& names);

void add_captured_names(const onnx::GraphProto& graph, Names& names) {
  std::unordered_set<std::string_view> defined;
  for (const auto& input : graph.input()) defined.insert(input.name());
  for (const auto& initializer : graph.initializer()) defined.insert(initializer.name());
  for (const auto& initializer : graph.sparse_initializer()) defined.insert(initializer.values().name());
  Names read;
  for (const auto& node : graph.node()) {
    defined.insert(node.output().begin(), node.output().end());
    add_names_read(node, read);
  }
  for (const auto& output : graph.output()) read.emplace_back(output.name());
  std::ranges::copy_if(read, std::back_inserter(names),
                       [&](std::string_view name) { return !defined.contains(name); });
}

void add_names_read(const onnx::NodeProto& node, Names& names) {
  names.insert(names.end(), node.input().begin(), node.input().end());
  for (const auto& attribute : node.attribute()) {
    if (attribute.has_g()) add_captured_names(attribute.g(), names);
    for (const auto& graph : attribute.graphs()) add_captured_names(graph, names);
  }
}

}  // namespace

std::vector<onnx::NodeProto*> in_running_order(std::span<onnx::NodeProto* const> nodes) {
  std::unordered_map<std::string_view, size_t> producers(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i]->output()) {
      require(name.empty() || producers.emplace(name, i).second, "two nodes have an output named ",
              quote(name));
    }
  }

  // Depth first, with a stack of our own: a chain may be as long as the graph.
  enum class State : uint8_t { waiting, open, placed };
  struct Visit {
    size_t node;
    Names unchecked;
  };
  std::vector<State> states(nodes.size(), State::waiting);
  std::vector<Visit> stack;
  const auto open = [&](size_t node) {
    states[node] = State::open;
    add_names_read(*nodes[node], stack.emplace_back(node).unchecked);
  };
  std::vector<onnx::NodeProto*> ordered;
  for (size_t root = 0; root < nodes.size(); ++root) {
    if (states[root] == State::waiting) open(root);
    while (!stack.empty()) {
      auto& [node, unchecked] = stack.back();
      if (unchecked.empty()) {
        states[node] = State::placed;
        ordered.push_back(nodes[node]);
        stack.pop_back();
        continue;
      }
      const auto producer = producers.find(unchecked.back());
      unchecked.pop_back();
      if (producer == producers.end()) continue;
      require(states[producer->second] != State::open, "the graph has a cycle: ", quote(producer->first),
              " is computed from itself");
      if (states[producer->second] == State::waiting) open(producer->second);
    }
  }
  return ordered;
}

}  // namespace onnxhone
