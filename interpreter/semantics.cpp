#include "interpreter/semantics.h"

#include <ranges>
#include <set>

#include "interpreter/call_sizes.h"
#include "ir/clone.h"
#include "kernels/registry.h"

namespace onnxhone {
namespace {

// Visits the nodes that running `node` may run, other than calls. Each function is entered once.
void for_each_operation(const Model& model, const Node& node, std::set<const Function*>& entered,
                        FunctionRef<void(const Node&)> visit) {
  std::vector<const Node*> pending{&node};
  while (!pending.empty()) {
    const Node& next = *pending.back();
    pending.pop_back();
    std::vector<const Graph*> graphs = next.bodies();
    const Function* function = model.function_for(next);
    if (!function) visit(next);
    if (function && entered.insert(function).second) {
      graphs.push_back(function->body.get());
      if (function->default_bodies)
        std::ranges::copy(function->default_bodies->bodies(), std::back_inserter(graphs));
    }
    for (const Graph* graph : graphs) {
      for (const Node& inner : graph->nodes() | std::views::reverse) pending.push_back(&inner);
    }
  }
}

bool is_deterministic_operation(const Node& node) {
  const Operator* op = find_operator(node.schema());
  return op && !(op->is_random && op->is_random(node));
}

// ONNX forbids recursion. A limit on the depth alone would take exponential time to find a branching one.
void check_not_recursive(const Model& model, const Function& function) {
  std::set<const Function*> entered;
  for (const Node& node : function.body->nodes())
    for_each_operation(model, node, entered, [](const Node&) {});
  require(!entered.contains(&function), "the function ", quote(function.name), " calls itself");
}

}  // namespace

void UnlinkAndDelete::operator()(Graph* graph) const {
  const std::unique_ptr<Graph> owner(graph);
  graph->set_outputs({});
  while (!graph->nodes().empty()) graph->erase(graph->nodes().back());
}

Expansion expand(const Model& model, const Node& node, std::span<const Type> input_types) {
  if (const Function* function = model.function_for(node)) {
    check_not_recursive(model, *function);
    return Expansion(instantiate(*function, node).release());
  }
  const Operator* op = find_operator(node.schema());
  if (!op) unsupported("onnxhone cannot run the operator ", operator_label(node));
  return Expansion(op->body ? op->body(node, input_types).release() : nullptr);
}

bool expands_too_far(const Model& model, const Node& call) {
  constexpr double most_added_nodes = 100'000;
  CallSizes sizes(model);
  const double spelled_out = sizes.spelled_out(*model.function_for(call));
  return spelled_out - sizes.stored() > most_added_nodes;
}

bool is_deterministic(const Model& model, const Node& node) {
  if (node.schema().is_defined() && node.bodies().empty()) return is_deterministic_operation(node);
  bool deterministic = true;
  std::set<const Function*> entered;
  for_each_operation(model, node, entered, [&](const Node& inner) {
    deterministic = deterministic && is_deterministic_operation(inner);
  });
  return deterministic;
}

bool may_have_effects(const Model& model, const Node& node) {
  if (node.schema().is_defined() && node.bodies().empty()) return false;
  bool unknown = false;
  std::set<const Function*> entered;
  for_each_operation(model, node, entered, [&](const Node& inner) {
    unknown = unknown || (!inner.schema().is_defined() && !find_operator(inner.schema()));
  });
  return unknown;
}

void for_each_operation(const Model& model, FunctionRef<void(const Node&)> visit) {
  std::set<const Function*> entered;
  for (const Node& node : model.graph->nodes()) for_each_operation(model, node, entered, visit);
}

std::vector<const Node*> unsupported_nodes(const Model& model) {
  std::vector<const Node*> nodes;
  std::set<std::string> labels;
  for_each_operation(model, [&](const Node& node) {
    if (!find_operator(node.schema()) && labels.insert(operator_label(node)).second) nodes.push_back(&node);
  });
  return nodes;
}

std::string operator_label(const Node& node) {
  const Schema& schema = node.schema();
  const std::string overload = node.overload.empty() ? "" : ":" + node.overload;
  if (!schema.domain.empty()) return printable(schema.domain + "." + schema.name + overload);
  if (schema.is_defined()) return schema.name;
  return text_of(printable(schema.name), " (opset ", schema.opset,
                 schema.opset > latest_opset ? text_of(", but onnxhone knows up to ", latest_opset) : "",
                 ")");
}

}  // namespace onnxhone
