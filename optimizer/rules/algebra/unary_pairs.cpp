// Operators of one operand that undo or repeat each other, or that their reader can take in.
#include "optimizer/match.h"
#include "optimizer/rules/algebra/family.h"

namespace onnxhone {
namespace {

Outcome cancel_inverses(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer_if(outer.op());
  return inner ? patch.replace(outer, inner->input(0)) : no_match;
}

bool rounds(const Node& node) { return node.is(Op::Floor) || node.is(Op::Ceil) || node.is(Op::Round); }

Outcome remove_repetition(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer();
  const bool repeats = inner && (inner->is(outer.op()) || (rounds(*inner) && rounds(outer)));
  return repeats ? patch.replace(outer, outer.input(0)) : no_match;
}

Outcome absorb_negation(const Node& node, Patch& patch) {
  for (const int side : {1, 0}) {
    const Node* negation = node.input(side).producer_if(Op::Neg);
    if (!negation || (side == 0 && node.is(Op::Sub))) continue;
    const Op opposite = node.is(Op::Add) ? Op::Sub : Op::Add;
    patch.absorb(*negation);
    return patch.replace(node, patch.add(opposite, {node.input(1 - side), negation->input(0)}));
  }
  return no_match;
}

Outcome drop_negation(const Node& abs, Patch& patch) {
  const Node* negation = abs.input(0).producer_if(Op::Neg);
  return negation ? patch.replace(abs, patch.copy(abs, {negation->input(0)})) : no_match;
}

Outcome absorb_not(const Node& where, Patch& patch) {
  const Node* negation = where.input(0).producer_if(Op::Not);
  if (!negation) return no_match;
  return patch.replace(where, patch.copy(where, {negation->input(0), where.input(2), where.input(1)}));
}

// The b in Reciprocal(b) or 1 / b.
const Value* inverted(const Value& value) {
  if (const Node* reciprocal = value.producer_if(Op::Reciprocal)) return &reciprocal->input(0);
  const Node* division = value.producer_if(Op::Div);
  const bool inverts = division && is_float(value.element_type()) && is_all(division->input(0), 1) &&
                       have_same_shape(division->input(1), value);
  return inverts ? &division->input(1) : nullptr;
}

Outcome absorb_reciprocal(const Node& product, Patch& patch) {
  for (const int side : {1, 0}) {
    const Value* divisor = inverted(product.input(side));
    if (!divisor || !product.input(side).sole_reader()) continue;
    return patch.replace(product, patch.add(Op::Div, {product.input(1 - side), divisor}));
  }
  return no_match;
}

}  // namespace

Rules unary_pair_rules() {
  using enum Op;
  return {
      {"cancel-inverses",
       "Neg(Neg(x)), Not(Not(x)), BitwiseNot(BitwiseNot(x)) -> x",
       {Neg, Not, BitwiseNot},
       cancel_inverses,
       Stage::simplify,
       Accuracy::exact},
      {"remove-repetition",
       "f(f(x)) -> f(x), for Abs, Relu, Sign and the roundings",
       {Abs, Relu, Sign, Floor, Ceil, Round},
       remove_repetition,
       Stage::simplify,
       Accuracy::exact},
      {"absorb-negation",
       "a + Neg(b) -> a - b; a - Neg(b) -> a + b",
       {Add, Sub},
       absorb_negation,
       Stage::simplify,
       Accuracy::exact},
      {"drop-negation", "Abs(Neg(x)) -> Abs(x)", {Abs}, drop_negation, Stage::simplify, Accuracy::exact},
      {"absorb-not",
       "Where(Not(c), a, b) -> Where(c, b, a)",
       {Where},
       absorb_not,
       Stage::simplify,
       Accuracy::exact},
      {"absorb-reciprocal",
       "a * (1 / b) -> a / b",
       {Mul},
       absorb_reciprocal,
       Stage::simplify,
       Accuracy::rounding},
  };
}

}  // namespace onnxhone
