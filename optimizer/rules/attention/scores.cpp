#include "optimizer/rules/attention/scores.h"

#include <cmath>

#include "optimizer/match.h"
#include "optimizer/rules/attention/shaping.h"

namespace onnxhone {
namespace {

constexpr int max_steps = 12;

std::optional<Scores> scores_within(const Value& value, int steps);

// A mask's last axis needs no check. If it lengthened the scores, they would not fit the values.
bool keeps_rows(const Value& operand, const Value& scores) {
  if (!operand.shape() || !scores.shape() || scores.rank() < 2) return false;
  Dims shape = *scores.shape();
  if (operand.rank() > 0) shape.back() = operand.shape()->back();
  return broadcasts_into(operand, shape);
}

std::optional<Scores> masked(const Value& input, Masking masking, int steps) {
  if (!input.sole_reader() || !keeps_rows(*masking.operand, input)) return std::nullopt;
  std::optional<Scores> scores = scores_within(input, steps);
  masking.stack = stack_shape(input);
  if (scores) scores->maskings.push_back(std::move(masking));
  return scores;
}

std::optional<Scores> filled(const Node& where, int steps) {
  const bool fills_where_true = where.input(1).constant() != nullptr;
  const Value& input = where.input(fills_where_true ? 2 : 1);
  const Value& filler = where.input(fills_where_true ? 1 : 2);
  const std::optional<double> fill = uniform_value(filler);
  if (!fill || !input.shape() || !broadcasts_into(filler, *input.shape())) return std::nullopt;
  return masked(input, {.operand = &where.input(0), .fill = fill, .fills_where_true = fills_where_true},
                steps);
}

std::optional<Scores> scaled(const Scaled& scaling, int steps) {
  std::optional<Scores> scores = scores_within(*scaling.value, steps);
  // A sum of masks may overflow where the sum of the scaled masks does not.
  if (!scores || scores->maskings.size() > 1) return std::nullopt;
  scores->scale *= scaling.factor;
  scores->softcap *= scaling.factor;
  for (Masking& masking : scores->maskings) (masking.fill ? *masking.fill : masking.factor) *= scaling.factor;
  return scores;
}

std::optional<Scores> capped(const Value& input, int steps) {
  std::optional<Scores> scores = scores_within(input, steps);
  if (!scores || scores->softcap > 0 || !scores->maskings.empty()) return std::nullopt;
  scores->softcap = 1;
  return scores;
}

std::optional<Scores> scores_from(const Node& node, int steps) {
  if (const std::optional<Scaled> scaling = as_scaled(node.output())) return scaled(*scaling, steps);
  if (const Value* input = before_restacking(node.output())) return scores_within(*input, steps);
  switch (node.op()) {
    case Op::MatMul: return Scores{&node};
    case Op::Tanh: return capped(node.input(0), steps);
    case Op::Where: return filled(node, steps);
    case Op::Sub: return masked(node.input(0), {.operand = &node.input(1), .factor = -1}, steps);
    case Op::Add: {
      std::optional<Scores> scores = masked(node.input(0), {&node.input(1)}, steps);
      return scores ? scores : masked(node.input(1), {&node.input(0)}, steps);
    }
    default: return std::nullopt;
  }
}

std::optional<Scores> scores_within(const Value& value, int steps) {
  if (!value.producer() || steps == 0) return std::nullopt;
  std::optional<Scores> scores = scores_from(*value.producer(), steps - 1);
  if (scores) scores->nodes.push_back(value.producer());
  return scores;
}

}  // namespace

std::optional<Scaled> as_scaled(const Value& x) {
  const Node* node = x.producer();
  if (!node || !(node->is(Op::Mul) || node->is(Op::Div))) return std::nullopt;
  const std::optional<WithConstant> operands = split_off_constant(*node);
  if (!operands || (node->is(Op::Div) && operands->constant_first) || !have_same_shape(x, operands->variable))
    return std::nullopt;
  const double number = uniform_value(operands->constant).value_or(0);
  if (number <= 0 || !std::isfinite(number)) return std::nullopt;
  return Scaled{&operands->variable, node->is(Op::Div) ? 1 / number : number};
}

bool Scores::shares_a_mask() const {
  return std::ranges::any_of(maskings,
                             [](const Masking& masking) { return masking.operand->uses().size() > 1; });
}

std::optional<Scores> as_scores(const Value& value) { return scores_within(value, max_steps); }

const Value* before_restacking(const Value& x) {
  if (!x.producer() || !is_reshaping(*x.producer())) return nullptr;
  const Value& input = x.producer()->input(0);
  return x.rank() >= 2 && input.rank() >= 2 && matrix_shape(x) == matrix_shape(input) ? &input : nullptr;
}

}  // namespace onnxhone
