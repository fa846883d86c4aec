// If(c) { then } { else }
#include "kernels/control/bodies.h"
#include "optimizer/rules/control/bodies.h"
#include "optimizer/rules/control/family.h"

namespace onnxhone {
namespace {

const Graph& branch(const Node& node, bool condition) {
  const std::string_view name = condition ? "then_branch" : "else_branch";
  check_arity(node, name, 0, node.output_count());
  return node.body(name);
}

// Replaces the If by one on `condition`, which gives only the results that are used.
Outcome remake_if(const Node& node, const Value& condition, bool swapped, Patch& patch) {
  Values used = node.outputs();
  std::erase_if(used, [](const Value* output) { return !output->is_used(); });
  if (used.empty()) return no_match;
  const Node& remade = patch.remake(node, {&condition}, static_cast<int>(used.size()), [&](Node& target) {
    for (const bool taken : {true, false}) {
      const Graph& body = branch(node, taken != swapped);
      Values outputs;
      for (const Value* output : used) outputs.push_back(body.outputs()[output->index()]);
      add_body(target, taken ? "then_branch" : "else_branch", patch.model(), body, outputs);
    }
  });
  for (int i = 0; const Value* output : used) patch.replace(*output, remade.output(i++));
  return patch.remove(node);
}

Outcome inline_if(const Node& node, Patch& patch) {
  const Dim condition = sole_element(node.input(0));
  if (condition != 0 && !differ(condition, 0)) return no_match;
  return patch.replace(node, patch.inline_graph(branch(node, condition != 0), {}));
}

Outcome bypass_if(const Node& node, Patch& patch) {
  Outcome outcome = no_match;
  for (const Value* output : node.outputs()) {
    if (!output->is_used()) continue;
    const Value& a = origin_of(*branch(node, true).outputs()[output->index()]);
    const Value& b = origin_of(*branch(node, false).outputs()[output->index()]);
    if (&a == &b) {
      outcome = patch.replace(*output, a);
    } else if (a.constant() && b.constant() && identical(*a.constant(), *b.constant())) {
      outcome = patch.replace(*output, patch.constant(*a.constant()));
    }
  }
  return outcome;
}

Outcome swap_branches(const Node& node, Patch& patch) {
  const Node* negation = node.input(0).producer_if(Op::Not);
  return negation ? remake_if(node, negation->input(0), true, patch) : no_match;
}

Outcome drop_if_results(const Node& node, Patch& patch) {
  if (std::ranges::all_of(node.outputs(), &Value::is_used)) return no_match;
  return remake_if(node, node.input(0), false, patch);
}

}  // namespace

Rules branch_rules() {
  return {
      {"inline-if",
       "If(true) {a} {b} -> a, and If(false) {a} {b} -> b",
       {Op::If},
       inline_if,
       Stage::clean,
       Accuracy::exact},
      {"bypass-if", "a result of If(c) {x} {x} -> x", {Op::If}, bypass_if, Stage::simplify, Accuracy::exact},
      {"swap-branches",
       "If(Not(c)) {a} {b} -> If(c) {b} {a}",
       {Op::If},
       swap_branches,
       Stage::simplify,
       Accuracy::exact},
      {"drop-if-results",
       "a result of an If that nothing reads -> nothing",
       {Op::If},
       drop_if_results,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
