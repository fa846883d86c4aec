// What we know about how a node behaves, from its operator or from the function that it calls.
#pragma once

#include <memory>
#include <span>

#include "ir/model.h"

namespace onnxhone {

// The most function calls that may be nested.
inline constexpr int max_call_depth = 64;

// A graph that the caller passes as an attribute may read the model's values, so its uses must go with it.
struct UnlinkAndDelete {
  void operator()(Graph* graph) const;
};
using Expansion = std::unique_ptr<Graph, UnlinkAndDelete>;

// The graph that computes `node`: its local function's body or its operator's. Null if it has a kernel.
// Fails with Unsupported if we cannot run the node.
Expansion expand(const Model& model, const Node& node, std::span<const Type> input_types);

// Whether the calls within the function that `call` calls, spelled out, nest too deep or add too many nodes.
// Thirty functions that each call the next twice make a billion.
bool expands_too_far(const Model& model, const Node& call);

// Whether we can run the node, and the same inputs give the same results. Looks into bodies and functions.
bool is_deterministic(const Model& model, const Node& node);

// Whether running the node may run an operator that we know nothing of, and which may thus do more than
// compute its results.
bool may_have_effects(const Model& model, const Node& node);

// Visits each node that a run of the model may reach, other than the calls of local functions. A function is
// entered once, however often it is called.
void for_each_operation(const Model& model, FunctionRef<void(const Node&)> visit);

// A node of each operator in the model that we cannot run, in order of first appearance.
std::vector<const Node*> unsupported_nodes(const Model& model);

// As in com.example.Probe, or Conv (opset 99) for a standard operator of an opset that we do not know.
std::string operator_label(const Node& node);

}  // namespace onnxhone
