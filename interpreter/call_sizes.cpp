#include "interpreter/call_sizes.h"

#include <cmath>

#include "interpreter/semantics.h"
#include "ir/traversal.h"
#include "kernels/control/passes.h"

namespace onnxhone {
namespace {

constexpr int64_t max_spelled_out_nodes = 1'000'000;

// How often inference may visit a node in one visit to its function. Nested calls multiply this.
double visits_to(const Node& node) {
  int loops = 0;
  for (const Node* owner = node.graph().owner(); owner; owner = owner->graph().owner())
    loops += owner->is(Op::Loop);
  return std::pow(most_passes, std::min(loops, deepest_with_passes));
}

}  // namespace

// Recursion counts for nothing here: `expand` refuses it.
double CallSizes::spelled_out(const Function& function, int depth) {
  if (depth == max_call_depth) return HUGE_VAL;
  const auto [entry, is_new] = sizes_.try_emplace(&function, 0);
  if (!is_new) return entry->second;
  double size = 0;
  for_each_node(*function.body, [&](const Node& node) {
    const Function* callee = model_.function_for(node);
    // A function may have no nodes, but a call of it costs as much as one.
    size += callee ? visits_to(node) * std::max(spelled_out(*callee, depth + 1), 1.0) : 1;
    ++stored_;
  });
  return entry->second = size;
}

void check_size_of_calls(const Model& model) {
  if (model.functions.empty()) return;
  std::map<const Function*, double> sizes;
  double total = 0;
  for_each_node(*model.graph, [&](const Node& node) {
    const Function* function = model.function_for(node);
    if (!function) return;
    const auto [entry, is_new] = sizes.try_emplace(function, 0);
    if (is_new && !expands_too_far(model, node)) entry->second = CallSizes(model).spelled_out(*function);
    total += entry->second;
    if (total > max_spelled_out_nodes)
      unsupported("the model's function calls, spelled out, are past the limit of ", max_spelled_out_nodes,
                  " nodes.");
  });
}

}  // namespace onnxhone
