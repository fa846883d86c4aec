#include "optimizer/optimize.h"

#include <unordered_set>

#include "interpreter/annotate.h"
#include "interpreter/least_sizes.h"
#include "ir/names.h"
#include "ir/traversal.h"
#include "optimizer/rewriter.h"
#include "optimizer/workspace.h"

namespace onnxhone {
namespace {

bool is_overridable(const Value* input) { return input->initializer() && !input->constant(); }

void remove_uncalled_functions(Model& model) {
  if (model.functions.empty()) return;
  std::unordered_set<const Graph*> called;
  std::vector<const Graph*> pending{model.graph.get()};
  while (!pending.empty()) {
    const Graph& graph = *pending.back();
    pending.pop_back();
    for_each_node(graph, [&](const Node& node) {
      const Function* function = model.function_for(node);
      if (function && called.insert(function->body.get()).second) pending.push_back(function->body.get());
    });
  }
  std::erase_if(model.functions,
                [&](const Function& function) { return !called.contains(function.body.get()); });
}

}  // namespace

OptimizerResult optimize(Model& model, const OptimizerOptions& options) {
  Graph& graph = *model.graph;
  if (options.freeze_initializers) {
    Values inputs = graph.inputs();
    std::erase_if(inputs, is_overridable);
    graph.set_inputs(std::move(inputs));
  }
  OptimizerResult result;
  result.overridable_initializers = static_cast<int>(std::ranges::count_if(graph.inputs(), is_overridable));

  const Rules rules = options.rules ? *options.rules : default_rules();
  Workspace workspace(model, options);
  workspace.inference.infer_model();
  find_least_sizes(graph, workspace.inference);
  do {
    Rewriter(workspace, rules).run(result);
  } while (result.converged && find_least_sizes(graph, workspace.inference));

  graph.sweep();
  remove_uncalled_functions(model);
  store_inferred_types(model);
  settle_names(model);
  return result;
}

}  // namespace onnxhone
