#include "kernels/control/bodies.h"
#include "kernels/control/family.h"

namespace onnxhone {
namespace {

std::string_view branch_for(bool condition) { return condition ? "then_branch" : "else_branch"; }

void check_branches(const Node& node) {
  for (const bool condition : {true, false}) check_arity(node, branch_for(condition), 0, node.output_count());
}

// A branch that is never taken is not inferred: the condition is often what keeps it from failing.
void if_shape(ShapeCall& call) {
  check_branches(call.node());
  const Dim condition = single_element(call, 0, ElementType::boolean, "the condition");
  const std::vector<Fact> first = call.infer_body(branch_for(condition != 0), {});
  const bool decided = condition == 0 || differ(condition, 0);
  const std::vector<Fact> second = decided ? first : call.infer_body(branch_for(false), {});
  for (int i = 0; i < std::ssize(first); ++i) call.set_type(i, either_type(first[i].type, second[i].type));
}

void if_kernel(KernelCall& call) {
  check_branches(call.node());
  const bool condition = single_element(call.datum(0), ElementType::boolean, "the condition") != 0;
  std::vector<Datum> results = call.run_body(branch_for(condition), {});
  for (int i = 0; i < std::ssize(results); ++i) call.set_output(i, std::move(results[i]));
}

}  // namespace

Operators if_operators() { return {{"If", if_shape, if_kernel, Trait::self_typed}}; }

}  // namespace onnxhone
