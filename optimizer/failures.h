// Nodes that are shown to fail whenever they run.
//
// A model with such a node in a branch or a loop still runs while that body is not entered. But ONNX's
// checker and runtimes refuse the whole model once their inference sees the fault, so no rewrite may bring it
// to light.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "interpreter/inference.h"

namespace onnxhone {

class Failures {
 public:
  // Adds the node if it is shown to fail. Its facts must be inferred.
  void examine(const Node& node, Inference& inference);
  // For a call of a local function, in whose body a node may be shown to fail.
  void examine_call(const Node& call, Inference& inference);
  void examine_slice(const Node& slice);
  void add(const Node& node);
  // Until this is called, the sources of a node that has left the graph still count.
  void forget_removed();

  // Or in a body of one.
  bool is_in_failing_graph(const Node& node) const;
  // Whether the operands of a failing node of a body depend on the node. We may see a fault that runtimes
  // would see only after a rewrite there, or from the types that we inferred.
  bool feeds_failing_body(const Node& node) const { return sources_.contains(&node); }

 private:
  void add_sources(Values pending);

  std::unordered_map<const Graph*, std::unordered_set<const Node*>> failing_;
  std::unordered_set<const Node*> sources_;
};

// A call that holds a failing node counts as one.
int64_t count_failing_bodies(const Model& model);

}  // namespace onnxhone
