// Activations of the form x * gate(x), and HardSigmoid.
#include <cmath>
#include <numbers>

#include "optimizer/match.h"
#include "optimizer/rules/algebra/clamp.h"
#include "optimizer/rules/fusions/family.h"
#include "optimizer/rules/fusions/formula.h"

namespace onnxhone {
namespace {

// x * (slope * core + offset)
struct Gated {
  const Value& x;
  const Node& core;
  double slope, offset;

  bool has_line(double wanted_slope, double wanted_offset) const {
    return is_about(slope, wanted_slope, x.element_type()) &&
           is_about(offset, wanted_offset, x.element_type());
  }
  bool is_in_x(const Value& value, const Polynomial& wanted) const {
    const auto agree = [&](double a, double b) { return is_about(a, b, x.element_type()); };
    return std::ranges::equal(as_polynomial(value, x).value_or(Polynomial{}), wanted, agree);
  }
};

// Calls `Fuse` with each reading of the node as a gated activation.
template <Outcome (*Fuse)(const Node&, const Gated&, Patch&)>
Outcome fuse_gated(const Node& node, Patch& patch) {
  if (!is_fusable(node.output().element_type())) return no_match;
  const auto [coefficient, powers] = as_product(node.output());
  if (powers.size() != 2 || powers[0].exponent != 1 || powers[1].exponent != 1) return no_match;
  for (const int side : {0, 1}) {
    const Line gate = as_line(*powers[side].base);
    const Node* core = gate.x->producer();
    if (!core) continue;
    const Gated gated{*powers[1 - side].base, *core, coefficient * gate.slope, coefficient * gate.offset};
    const Outcome outcome = Fuse(node, gated, patch);
    if (outcome.matched) patch.absorb(*core);
    if (outcome.matched || !outcome.reason.empty()) return outcome;
  }
  return no_match;
}

Outcome fuse_gelu(const Node& node, const Gated& gated, Patch& patch) {
  if (!(gated.core.is(Op::Erf) || gated.core.is(Op::Tanh)) || !gated.has_line(0.5, 0.5)) return no_match;
  constexpr double root_of_two_over_pi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const bool exact = gated.core.is(Op::Erf);
  const Polynomial argument = exact ? Polynomial{0, 1 / std::numbers::sqrt2}
                                    : Polynomial{0, root_of_two_over_pi, 0, root_of_two_over_pi * 0.044715};
  if (!gated.is_in_x(gated.core.input(0), argument)) return declined("the argument is not that of Gelu");
  const Attributes form = exact ? Attributes{} : Attributes{{"approximate", std::string("tanh")}};
  return patch.replace(node, patch.add(Op::Gelu, {gated.x}, form));
}

Outcome fuse_mish(const Node& node, const Gated& gated, Patch& patch) {
  const Node* softplus = gated.core.is(Op::Tanh) ? gated.core.input(0).producer_if(Op::Softplus) : nullptr;
  if (!softplus || &softplus->input(0) != &gated.x || !gated.has_line(1, 0)) return no_match;
  patch.absorb(*softplus);
  return patch.replace(node, patch.add(Op::Mish, {gated.x}));
}

Outcome fuse_swish(const Node& node, const Gated& gated, Patch& patch) {
  if (!gated.core.is(Op::Sigmoid) || !gated.has_line(1, 0)) return no_match;
  const std::optional<Polynomial> argument = as_polynomial(gated.core.input(0), gated.x);
  if (!argument || argument->size() != 2 || argument->front() != 0) return no_match;
  if (patch.opset() > 24) return declined("onnxruntime cannot load Swish after opset 24");
  return patch.replace(node,
                       patch.add(Op::Swish, {gated.x}, {{"alpha", static_cast<float>(argument->back())}}));
}

// The line in HardSigmoid(line) = slope * core + offset, if the right side runs from 0 to 1.
std::optional<Line> hard_sigmoid_line(const Node& core, double slope, double offset) {
  const ElementType type = core.output().element_type();
  if (core.is(Op::HardSigmoid) && slope == 1 && offset == 0)
    return Line{&core.input(0), core.get<float>("alpha"), core.get<float>("beta")};
  const std::optional<Clamp> clamp = as_clamp(core);
  if (!clamp || slope * clamp->low + offset != 0 || !is_about(slope * clamp->high + offset, 1, type))
    return std::nullopt;
  const Line inner = clamp->x.sole_reader() ? as_line(clamp->x) : Line{&clamp->x};
  // Terms that nearly cancel would be rounded in another way.
  if (std::abs(offset) > 1 || std::abs(slope * inner.offset) > 1) return std::nullopt;
  return Line{inner.x, slope * inner.slope, slope * inner.offset + offset};
}

const Value& hard_sigmoid(const Line& line, Patch& patch) {
  return patch.add(Op::HardSigmoid, {line.x},
                   {{"alpha", static_cast<float>(line.slope)}, {"beta", static_cast<float>(line.offset)}});
}

Outcome fuse_hard_swish(const Node& node, const Gated& gated, Patch& patch) {
  const std::optional<Line> line = hard_sigmoid_line(gated.core, gated.slope, gated.offset);
  if (!line || line->x != &gated.x) return no_match;
  const ElementType type = gated.x.element_type();
  if (patch.has(Op::HardSwish) && is_about(line->slope, 1.0 / 6, type) && is_about(line->offset, 0.5, type))
    return patch.replace(node, patch.add(Op::HardSwish, {gated.x}));
  if (gated.core.is(Op::HardSigmoid)) return no_match;
  patch.require_fewer_nodes();
  return patch.replace(node, patch.add(Op::Mul, {gated.x, hard_sigmoid(*line, patch)}));
}

Outcome fuse_hard_sigmoid(const Node& node, Patch& patch) {
  if (!is_fusable(node.output().element_type())) return no_match;
  const Line outer = as_line(node.output());
  const Node* core = outer.x->producer();
  if (!core || core->is(Op::HardSigmoid)) return no_match;
  const std::optional<Line> line = hard_sigmoid_line(*core, outer.slope, outer.offset);
  if (!line || (core == &node && line->slope == 1 && line->offset == 0)) return no_match;
  patch.absorb(*core);
  patch.require_fewer_nodes();
  return patch.replace(node, hard_sigmoid(*line, patch));
}

}  // namespace

Rules activation_rules() {
  using enum Op;
  return {
      {"fuse-gelu",
       "x * (1 + Erf(x / sqrt(2))) / 2, or its Tanh form -> Gelu(x), from opset 20",
       {Mul, Div},
       fuse_gated<fuse_gelu>,
       Stage::fuse,
       Accuracy::rounding},
      {"fuse-mish",
       "x * Tanh(Softplus(x)) -> Mish(x), from opset 18",
       {Mul},
       fuse_gated<fuse_mish>,
       Stage::fuse,
       Accuracy::rounding},
      {"fuse-swish",
       "x * Sigmoid(a * x) -> Swish(x), at opset 24",
       {Mul},
       fuse_gated<fuse_swish>,
       Stage::fuse,
       Accuracy::rounding},
      {"fuse-hard-swish",
       "x * Clip(x + 3, 0, 6) / 6 -> HardSwish(x) from opset 14, else x * HardSigmoid(x)",
       {Mul, Div},
       fuse_gated<fuse_hard_swish>,
       Stage::fuse,
       Accuracy::rounding},
      {"fuse-hard-sigmoid",
       "Clip(a * x + b, 0, 1), however it is scaled -> HardSigmoid(x)",
       {Mul, Div, Add, Clip},
       fuse_hard_sigmoid,
       Stage::fuse,
       Accuracy::rounding},
  };
}

}  // namespace onnxhone
