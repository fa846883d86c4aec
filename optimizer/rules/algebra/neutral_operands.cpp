// Operands that change nothing: x * 1, x + 0, a condition that is always true, a state of zeros.
#include <cmath>
#include <limits>

#include "optimizer/match.h"
#include "optimizer/rules/algebra/family.h"
#include "optimizer/rules/algebra/fill.h"

namespace onnxhone {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Whether the node gives its other operand back, bit for bit, with `number` at this side.
bool is_neutral(const Node& node, int side, double number) {
  const bool is_real = is_float(node.output().element_type());
  switch (node.op()) {
    case Op::Add: return number == 0 && (!is_real || std::signbit(number));  // -0 + 0 is 0
    case Op::Sub: return side == 1 && number == 0 && !std::signbit(number);
    case Op::Mul:
    case Op::And: return number == 1;
    case Op::Div:
    case Op::Pow: return side == 1 && number == 1;
    case Op::Max: return number == -infinity;
    case Op::Min: return number == infinity;
    default: return number == 0;
  }
}

Outcome pass_on(const Node& node, const Value& kept, Patch& patch) {
  const auto is_harmless = [&](const Value* input) { return input == &kept || input->rank() == 0; };
  if (!have_same_shape(kept, node.output()) && !std::ranges::all_of(node.inputs(), is_harmless))
    return declined("the other operand may widen the result");
  return patch.replace(node, kept);
}

Outcome remove_neutral_operand(const Node& node, Patch& patch) {
  for (int side = 0; side < 2 && node.input_count() == 2; ++side) {
    const std::optional<double> number = fill_value(node.input(side));
    if (number && is_neutral(node, side, *number)) return pass_on(node, node.input(1 - side), patch);
  }
  return no_match;
}

Outcome remove_added_zero(const Node& add, Patch& patch) {
  const auto divides_by_it = [](const Use& use) {
    return use.node->is(Op::Reciprocal) || (use.node->is(Op::Div) && use.index == 1);
  };
  for (const int side : {0, 1}) {
    if (fill_value(add.input(side)) != 0) continue;
    if (std::ranges::any_of(add.output().uses(), divides_by_it))
      return declined("the sign of a zero would show");
    return pass_on(add, add.input(1 - side), patch);
  }
  return no_match;
}

Outcome decide_where(const Node& where, Patch& patch) {
  if (&where.input(1) == &where.input(2)) return pass_on(where, where.input(1), patch);
  const std::optional<double> condition = fill_value(where.input(0));
  return condition ? pass_on(where, where.input(*condition != 0 ? 1 : 2), patch) : no_match;
}

Outcome drop_zero_state(const Node& layer, Patch& patch) {
  constexpr int initial_h = 5, initial_c = 6;
  Values inputs = layer.inputs();
  for (const int state : {initial_h, initial_c}) {
    const std::optional<double> number =
        layer.has_input(state) ? fill_value(layer.input(state)) : std::nullopt;
    if (number == 0 && !std::signbit(*number)) inputs[state] = nullptr;
  }
  return inputs == layer.inputs() ? no_match : patch.replace(layer, patch.copy(layer, inputs));
}

}  // namespace

Rules neutral_operand_rules() {
  using enum Op;
  return {
      {"remove-neutral-operand",
       "x * 1, x / 1, x ^ 1, x - 0, x and true, x or false, Max(x, -inf) and the like -> x",
       {Add, Sub, Mul, Div, Pow, Max, Min, And, Or, Xor, BitwiseOr, BitwiseXor},
       remove_neutral_operand,
       Stage::simplify,
       Accuracy::exact},
      {"remove-added-zero",
       "x + 0 -> x, although -0 + 0 is 0",
       {Add},
       remove_added_zero,
       Stage::simplify,
       Accuracy::rounding},
      {"decide-where",
       "Where(true, a, b), Where(false, b, a), Where(c, a, a) -> a",
       {Where},
       decide_where,
       Stage::simplify,
       Accuracy::exact},
      {"drop-zero-state",
       "LSTM, GRU or RNN with an initial state of zeros -> the same without it",
       {LSTM, GRU, RNN},
       drop_zero_state,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
