// Loop { y = f(x) ... } -> y = f(x), Loop { ... }, where x is the same on every trip
#include "interpreter/semantics.h"
#include "ir/clone.h"
#include "ir/traversal.h"
#include "optimizer/match.h"
#include "optimizer/rules/control/family.h"
#include "optimizer/rules/control/iteration.h"

namespace onnxhone {
namespace {

bool has_static_shape(const Value* value) { return !value || value->type().static_shape(); }

// Inference has then checked all that a run would.
bool is_static(const Node& node) {
  return std::ranges::all_of(node.inputs(), has_static_shape) &&
         std::ranges::all_of(node.outputs(), has_static_shape);
}

bool has_constant_parameters(const Node& node) {
  return std::all_of(node.inputs().begin() + 1, node.inputs().end(), is_constant_or_absent);
}

bool one_operand_holds_the_other(const Node& node) {
  const Value &a = node.input(0), &b = node.input(1);
  return a.shape() && b.shape() && (broadcasts_into(a, *b.shape()) || broadcasts_into(b, *a.shape()));
}

// Whether the node cannot fail, and makes at most one pass over its inputs.
bool is_harmless(const Node& node) {
  if (!node.output().shape() || !node.has_input(0)) return false;
  using enum Op;
  switch (node.op()) {
    case Abs:
    case Ceil:
    case Cos:
    case Erf:
    case Exp:
    case Floor:
    case Log:
    case Neg:
    case Not:
    case Relu:
    case Shape:
    case Sigmoid:
    case Sin:
    case Size:
    case Sqrt:
    case Tanh: return true;
    case Cast:
      return node.input(0).element_type() != ElementType::string &&
             node.input(0).element_type() != ElementType::undefined;
    case Flatten:
    case Transpose:
    case Unsqueeze: return node.input(0).shape() && has_constant_parameters(node);
    case Div:
    case Pow: return is_float(node.input(0).element_type()) && one_operand_holds_the_other(node);
    case Add:
    case And:
    case Equal:
    case Greater:
    case Less:
    case Mul:
    case Or:
    case Sub: return one_operand_holds_the_other(node);
    case Concat: return is_static(node);
    case Reshape:
    case Slice:
    case Split:
    case Squeeze: return is_static(node) && has_constant_parameters(node);
    // Inference finds the elements by running it.
    case Gather: return !node.output().fact.elements.empty();
    default: return false;
  }
}

bool must_stay(const Node& node, const Model& model) {
  // A runtime looks for these beside the operator that they quantize.
  if (node.op_type() == "QuantizeLinear" || node.op_type() == "DequantizeLinear") return true;
  // For an output of the body, an Identity would have to take the node's place.
  return node.output_count() == 0 || std::ranges::any_of(node.outputs(), &Value::is_output) ||
         !is_deterministic(model, node);
}

Outcome hoist_invariants(const Node& node, Patch& patch) {
  const Iteration loop(node);
  const bool always_runs = loop.always_runs();
  Cloner cloner;
  const auto is_invariant = [&](const Value* value) {
    return !value || &value->graph() != &loop.body() || value->initializer() ||
           cloner.copy_of(value) != value;
  };
  Outcome outcome = no_match;
  for (const Node& inner : loop.body().nodes()) {
    if (!std::ranges::all_of(inner.inputs(), is_invariant) ||
        !std::ranges::all_of(captures(inner), is_invariant) || must_stay(inner, patch.model()))
      continue;
    if (always_runs || is_harmless(inner)) {
      patch.hoist(inner, cloner);
      outcome = matched;
    } else if (!outcome.matched) {
      outcome = declined("there may be no trip, and the node could fail or cost much");
    }
  }
  if (!outcome.matched) return outcome;
  return loop.remake(std::vector(node.output_count(), true), std::move(cloner), patch);
}

}  // namespace

Rules invariant_rules() {
  return {{"hoist-invariants",
           "a node that computes the same on every trip of a Loop or Scan -> one node before it",
           {Op::Loop, Op::Scan},
           hoist_invariants,
           Stage::move,
           Accuracy::exact}};
}

}  // namespace onnxhone
