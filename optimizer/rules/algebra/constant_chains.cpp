// Two steps by constants as one: (x * a) * b -> x * (a * b), and (x + a) + b -> x + (a + b).
#include <cmath>

#include "optimizer/elements.h"
#include "optimizer/match.h"
#include "optimizer/rules/algebra/family.h"

namespace onnxhone {
namespace {

// x + c or x * c, or with `inverse` x - c or x / c.
struct Step {
  const Value& x;
  const Value& constant;
  bool inverse;
};

std::optional<Step> as_step(const Node* node, Op forward, Op inverse) {
  if (!node || !(node->is(forward) || node->is(inverse))) return std::nullopt;
  const std::optional<WithConstant> operands = split_off_constant(*node);
  if (!operands || (operands->constant_first && node->is(inverse))) return std::nullopt;
  return Step{operands->variable, operands->constant, node->is(inverse)};
}

// Other factors may be there to overflow, or to keep a value from doing so.
bool is_moderate(const Step& step) {
  return all_elements(*step.constant.constant(),
                      [](double c) { return std::abs(c) >= 0x1p-16 && std::abs(c) <= 0x1p16; });
}

// +1 or -1 if the step moves all elements that way, else 0.
int direction(const Step& step) {
  const Tensor& constant = *step.constant.constant();
  const int sign = all_elements(constant, [](double c) { return c > 0; }) -
                   all_elements(constant, [](double c) { return c < 0; });
  return step.inverse ? -sign : sign;
}

Outcome merge_steps(const Node& outer, Patch& patch) {
  const bool adds = outer.is(Op::Add) || outer.is(Op::Sub);
  const Op forward = adds ? Op::Add : Op::Mul;
  const Op inverse = adds ? Op::Sub : Op::Div;
  const std::optional<Step> second = as_step(&outer, forward, inverse);
  const std::optional<Step> first = second ? as_step(second->x.producer(), forward, inverse) : std::nullopt;
  if (!first) return no_match;
  if (!second->x.sole_reader()) return declined("the first step has another reader");
  if (!broadcasts_into(first->constant, *second->constant.shape()) &&
      !broadcasts_into(second->constant, *first->constant.shape()))
    return declined("the merged constant would be larger than either");

  const ElementType type = outer.output().element_type();
  if (is_half(type)) return declined("16-bit floats have too little range and precision");
  if (!is_float(type) && !adds && (first->inverse || second->inverse))
    return declined("integer division truncates");
  if (is_float(type) && !adds && !(is_moderate(*first) && is_moderate(*second)))
    return declined("a factor is extreme");
  // (x + 2^23) - 2^23 is a way to round.
  if (is_float(type) && adds && direction(*first) * direction(*second) != 1)
    return declined("the constants may cancel");

  const bool alike = first->inverse == second->inverse;
  const Step& lead = first->inverse && !alike ? *second : *first;
  const Step& other = &lead == &*first ? *second : *first;
  const Value& merged = patch.add(alike ? forward : inverse, {lead.constant, other.constant});
  patch.require_finite(merged);
  return patch.replace(outer, patch.add(lead.inverse ? inverse : forward, {first->x, merged}));
}

}  // namespace

Rules constant_chain_rules() {
  return {{"merge-constant-steps",
           "(x * a) * b -> x * (a * b), and the same for /, + and -",
           {Op::Add, Op::Sub, Op::Mul, Op::Div},
           merge_steps,
           Stage::simplify,
           Accuracy::rounding}};
}

}  // namespace onnxhone
