#include "optimizer/optimize.h"

#include <numeric>
#include <unordered_set>

#include "interpreter/annotate.h"
#include "interpreter/least_sizes.h"
#include "ir/calls.h"
#include "ir/clone.h"
#include "ir/mentions.h"
#include "ir/names.h"
#include "ir/traversal.h"
#include "optimizer/failures.h"
#include "optimizer/profiles.h"
#include "optimizer/rewriter.h"
#include "optimizer/workspace.h"

namespace onnxhone {
namespace {

bool is_overridable(const Value* input) { return input->initializer() && !input->constant(); }

using NamedValues = std::vector<std::pair<std::string, const Value*>>;

NamedValues results_of_nodes(const Graph& graph) {
  NamedValues results;
  for (const Node& node : graph.nodes()) {
    for (const Value* output : node.outputs()) {
      if (!output->name.empty()) results.emplace_back(output->name, output);
    }
  }
  return results;
}

std::map<std::string, std::string> aliases_of(const NamedValues& originals, Rewriter& rewriter) {
  std::map<std::string, std::string> aliases;
  for (const auto& [name, value] : originals) {
    const Value& heir = rewriter.heir_of(*value);
    if (heir.is_used() && heir.name != name) aliases.emplace(name, heir.name);
  }
  return aliases;
}

void infer_afresh(Workspace& workspace) {
  workspace.inference.infer_model();
  find_least_sizes(*workspace.model.graph, workspace.inference);
}

void settle(Rewriter& rewriter, Workspace& workspace, OptimizerResult& result) {
  do {
    rewriter.run(result);
  } while (result.converged && find_least_sizes(*workspace.model.graph, workspace.inference));
}

// A node that showed a size to be positive may be lowered to one that does not. So this ends on the facts
// that a second run would start from.
void lower(Rewriter& rewriter, Workspace& workspace, OptimizerResult& result) {
  settle(rewriter, workspace, result);
  for (size_t before = SIZE_MAX; result.converged && before != result.log.size();) {
    before = result.log.size();
    infer_afresh(workspace);
    settle(rewriter, workspace, result);
  }
}

OptimizerResult rewrite(Model& model, const OptimizerOptions& options) {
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
  infer_afresh(workspace);
  const NamedValues originals = options.trace_values ? results_of_nodes(graph) : NamedValues();
  Rewriter rewriter(workspace, rules);
  settle(rewriter, workspace, result);
  // Lowering takes patterns apart, so it waits for those that only a later sweep finds.
  if (result.converged && rewriter.admit_lowering()) lower(rewriter, workspace, result);

  result.ran_out_of_work = workspace.folds.has_refused_work();
  result.ran_out_of_growth = workspace.folds.has_refused_growth();

  graph.sweep();
  drop_uncalled_functions(model);
  store_inferred_types(model, [&](const Node& node) { return rewriter.failures().feeds_failing_body(node); });
  settle_names(model);
  drop_stale_mentions(model);
  result.aliases = aliases_of(originals, rewriter);
  return result;
}

bool may_have_bodies(const Model& model) {
  const auto has_bodies = [](const Node& node) { return !node.bodies().empty(); };
  return std::ranges::any_of(model.graph->nodes(), has_bodies) ||
         std::ranges::any_of(model.functions, [&](const Function& function) {
           return std::ranges::any_of(function.body->nodes(), has_bodies);
         });
}

// The number of rewrites after which more than `allowed` bodies fail, given that they do after `total`.
size_t rewrites_until_failure(const Model& original, OptimizerOptions options, size_t total,
                              int64_t allowed) {
  size_t sound = 0, faulty = total;
  while (sound + 1 < faulty) {
    options.max_rewrites = std::midpoint(sound, faulty);
    Model model = clone(original);
    rewrite(model, options);
    (count_failing_bodies(model) > allowed ? faulty : sound) = options.max_rewrites;
  }
  return faulty;
}

}  // namespace

// A rewrite that shows a body to fail is taken back: see failures.h. That is rare, so it is found by
// bisection.
OptimizerResult optimize(Model& model, const OptimizerOptions& options) {
  if (!may_have_bodies(model)) return rewrite(model, options);
  constexpr size_t max_bans = 16;
  const Model original = clone(model);
  OptimizerOptions careful = options;
  for (size_t bans = 0;; ++bans) {
    OptimizerResult result = rewrite(model, careful);
    const int64_t failing = count_failing_bodies(model);
    const int64_t allowed = failing == 0 ? 0 : count_failing_bodies(original);
    if (failing <= allowed || result.log.empty()) return result;
    const size_t count = rewrites_until_failure(original, careful, result.log.size(), allowed);
    careful.bans.push_back({std::string(result.log[count - 1].rule), result.log[count - 1].site});
    if (bans >= max_bans) careful.max_rewrites = count - 1;
    model = clone(original);
  }
}

}  // namespace onnxhone
