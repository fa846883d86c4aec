// An operator that broadcasts needs no operand that is spelled out to its full size.
#include "optimizer/match.h"
#include "optimizer/rules/algebra/family.h"

namespace onnxhone {
namespace {

bool have_same_matrices(const Value& a, const Value& b) {
  return a.rank() >= 2 && b.rank() >= 2 &&
         std::ranges::equal(std::span(*a.shape()).last(2), std::span(*b.shape()).last(2));
}

// What an Expand or a ConstantOfShape repeats.
const Value* repeated_part(const Value& value, Patch& patch) {
  if (const Node* expand = value.producer_if(Op::Expand)) return &expand->input(0);
  const Node* filling = value.producer_if(Op::ConstantOfShape);
  if (!filling) return nullptr;
  const Tensor* fill = filling->find<Tensor>("value");
  return &patch.constant(fill ? fill->reshaped({}) : Tensor::scalar(0.0F));
}

Outcome drop_expand(const Node& node, Patch& patch) {
  Outcome outcome = no_match;
  for (int i = 0; i < node.input_count() && node.input_count() <= 3; ++i) {
    const Value* part = repeated_part(node.input(i), patch);
    if (!part || (node.is(Op::MatMul) && !have_same_matrices(*part, node.input(i)))) continue;
    const Value& result = patch.copy(node, i, *part).output();
    if (have_same_shape(result, node.output())) return patch.replace(node, result);
    outcome = declined("the other operands do not give the same shape");
  }
  return outcome;
}

// The operator then works on fewer elements, and a broadcast further on may take the Expand's place.
Outcome delay_expand(const Node& node, Patch& patch) {
  const auto is_expanded = [](const Value* input) { return input && input->producer_if(Op::Expand); };
  const auto found = std::ranges::find_if(node.inputs(), is_expanded);
  if (found == node.inputs().end()) return no_match;
  const auto is_scalar = [&](const Value* input) { return !input || input == *found || input->rank() == 0; };
  if (!std::ranges::all_of(node.inputs(), is_scalar)) return no_match;
  if (!(*found)->sole_reader()) return declined("the Expand has another reader");
  if (node.output().element_type() == ElementType::bfloat16) return declined("few runtimes expand bfloat16");
  const Node& expand = *(*found)->producer();
  const Node& early = patch.copy(node, static_cast<int>(found - node.inputs().begin()), expand.input(0));
  return patch.replace(node, patch.copy(expand, 0, early.output()).output());
}

}  // namespace

Rules broadcast_rules() {
  using enum Op;
  return {
      {"drop-expand",
       "f(Expand(x), y) -> f(x, y), where f broadcasts to the same shape anyway",
       {Add, Sub, Mul, Div, Pow, Mod, Max, Min, And, Or, Xor, Equal, Less, LessOrEqual, Greater,
        GreaterOrEqual, Where, MatMul},
       drop_expand,
       Stage::simplify,
       Accuracy::exact},
      {"delay-expand",
       "f(Expand(x), scalars) -> Expand(f(x, scalars)), for an elementwise f",
       {Add, Sub, Mul, Neg, Not, Cast, Equal, Less, Greater, Where},
       delay_expand,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
