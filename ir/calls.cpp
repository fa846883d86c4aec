#include "ir/calls.h"

#include <map>
#include <set>
#include <tuple>

#include "ir/traversal.h"

namespace onnxhone {
namespace {

// For each function, the positions of those that it calls.
std::vector<std::vector<size_t>> find_callees(const std::vector<Function>& functions) {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, size_t> positions;
  for (const Function& function : functions) {
    const Key key{canonical_domain(function.domain), function.name, function.overload};
    require(positions.emplace(key, positions.size()).second, "two functions are named ",
            quote(function.name));
  }
  std::vector<std::vector<size_t>> callees(functions.size());
  for (size_t caller = 0; caller < functions.size(); ++caller) {
    for_each_node(*functions[caller].body, [&](const Node& node) {
      if (node.schema().is_defined()) return;
      const auto found = positions.find({node.schema().domain, node.op_type(), node.overload});
      if (found != positions.end()) callees[caller].push_back(found->second);
    });
  }
  return callees;
}

}  // namespace

// Depth first, with a stack of our own: a chain of calls may be as long as the model.
void check_calls(const Model& model) {
  std::vector<std::vector<size_t>> unchecked = find_callees(model.functions);
  std::vector<bool> is_open(unchecked.size());
  std::vector<size_t> stack;
  const auto open = [&](size_t function) {
    require(!is_open[function], "the function ", quote(model.functions[function].name), " calls itself");
    is_open[function] = true;
    stack.push_back(function);
  };
  for (size_t root = 0; root < unchecked.size(); ++root) {
    for (open(root); !stack.empty();) {
      if (std::vector<size_t>& callees = unchecked[stack.back()]; callees.empty()) {
        is_open[stack.back()] = false;
        stack.pop_back();
      } else {
        open(callees.back());
        callees.pop_back();
      }
    }
  }
}

void drop_uncalled_functions(Model& model) {
  std::set<const Function*> called;
  std::vector<const Graph*> pending{model.graph.get()};
  while (!pending.empty()) {
    const Graph& graph = *pending.back();
    pending.pop_back();
    for_each_node(graph, [&](const Node& node) {
      const Function* function = model.function_for(node);
      if (!function || !called.insert(function).second) return;
      pending.push_back(function->body.get());
      if (function->default_bodies)
        std::ranges::copy(function->default_bodies->bodies(), std::back_inserter(pending));
    });
  }
  std::vector<Function> kept;
  for (Function& function : model.functions) {
    if (called.contains(&function)) kept.push_back(std::move(function));
  }
  model.functions = std::move(kept);
}

}  // namespace onnxhone
