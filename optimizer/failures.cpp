#include "optimizer/failures.h"

#include "ir/clone.h"
#include "ir/traversal.h"
#include "kernels/movement/slice.h"
#include "optimizer/elements.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

bool inference_fails(const Node& node, Inference& inference) {
  try {
    inference.facts_of(node);
    return false;
  } catch (const Error&) {
    return true;
  }
}

// onnxruntime refuses this as it loads the model.
bool divides_by_zero(const Node& node) {
  const Tensor* divisor = node.is(Op::Div) ? node.input(1).constant() : nullptr;
  return divisor && is_integer(divisor->type()) && !all_elements(*divisor, [](double x) { return x != 0; });
}

bool is_shown_to_fail(const Node& node, Inference& inference) {
  if (node.graph().owner() && divides_by_zero(node)) return true;
  // Inference leaves the results of a failing node without any type.
  return node.output_count() > 0 && node.output().type().kind == Type::Kind::unknown &&
         inference_fails(node, inference);
}

bool holds_failure(const Node& call, Inference& inference) {
  const size_t before = inference.conflicts().size();
  // Where the model has no conflict, the call has none.
  return before > 0 && (inference_fails(call, inference) || inference.conflicts().size() > before);
}

}  // namespace

void Failures::examine(const Node& node, Inference& inference) {
  if (is_shown_to_fail(node, inference)) add(node);
}

void Failures::examine_call(const Node& call, Inference& inference) {
  if (holds_failure(call, inference)) add_sources(call.inputs());
}

// onnxruntime infers its size by the specification once it sees the bounds, but computes another, and fails.
void Failures::examine_slice(const Node& slice) {
  if (slice.has_input(4) && has_disputed_end(Query(slice)))
    add_sources(Values(slice.inputs().begin() + 1, slice.inputs().end()));
}

void Failures::add(const Node& node) {
  if (failing_[&node.graph()].insert(&node).second && node.graph().owner()) add_sources(node.inputs());
}

void Failures::forget_removed() {
  sources_.clear();
  for (auto& [graph, nodes] : failing_) {
    std::erase_if(nodes, [](const Node* node) { return !node->is_attached(); });
    for (const Node* node : nodes) {
      if (node->graph().owner()) add_sources(node->inputs());
    }
  }
}

bool Failures::is_in_failing_graph(const Node& node) const {
  for (const Node* inner = &node; inner && !failing_.empty(); inner = inner->graph().owner()) {
    const auto found = failing_.find(&inner->graph());
    if (found != failing_.end() && std::ranges::any_of(found->second, &Node::is_attached)) return true;
  }
  return false;
}

// An If that holds the body is no source, so it may still be replaced by its other branch. A Loop whose state
// is read is one: in the place of that state, a rewrite would put a value of which runtimes know more.
void Failures::add_sources(Values pending) {
  const auto read_inputs = [&](const Node& node) {
    pending.insert(pending.end(), node.inputs().begin(), node.inputs().end());
  };
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (!value) continue;
    const Node* source = value->is_input() ? value->graph().owner() : value->producer();
    if (!source || !sources_.insert(source).second) continue;
    read_inputs(*source);
    for (const Graph* body : source->bodies()) read_inputs(body->sink());
  }
}

int64_t count_failing_bodies(const Model& model) {
  Model inferred = clone(model);
  Inference inference(inferred);
  inference.infer_model();
  const auto fails = [&](const Node& node) { return is_shown_to_fail(node, inference); };
  int64_t count = 0;
  for_each_graph(*inferred.graph, [&](const Graph& graph) {
    count += graph.owner() && std::ranges::any_of(graph.nodes(), fails);
  });
  for_each_node(*inferred.graph, [&](const Node& node) {
    count += inferred.function_for(node) && holds_failure(node, inference);
  });
  return count;
}

}  // namespace onnxhone
