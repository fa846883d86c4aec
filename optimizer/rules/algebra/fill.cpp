#include "optimizer/rules/algebra/fill.h"

#include "ir/convert.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

// The most nodes that one search looks at.
constexpr int max_nodes = 12;

// A value that has all the elements of this one.
const Value& before_moves(const Value& value, int& budget) {
  const Value* source = &value;
  for (; budget > 0 && !source->constant() && source->producer(); --budget) {
    const Node& node = *source->producer();
    const bool moves_elements = is_reshaping(node) || node.is(Op::Expand) || node.is(Op::Slice) ||
                                node.is(Op::Split) || node.is(Op::Tile) || node.is(Op::Transpose) ||
                                node.is(Op::Gather);
    if (!moves_elements) break;
    source = &node.input(0);
  }
  return *source;
}

// Range(0, n, 1) >= 0, as exporters write the mask that hides nothing.
bool compares_count_with_zero(const Node& comparison, int& budget) {
  const Node* range = before_moves(comparison.input(0), budget).producer_if(Op::Range);
  return range && is_all(comparison.input(1), 0) && uniform_value(range->input(0)) >= 0 &&
         uniform_value(range->input(2)) > 0;
}

std::optional<double> fill_of(const Value& value, int& budget) {
  const Value& source = before_moves(value, budget);
  const Node* node = source.producer();
  if (source.constant() || !node || --budget < 0) return uniform_value(source);
  if (node->is(Op::ConstantOfShape)) {
    const Tensor* fill = node->find<Tensor>("value");
    return fill ? to_double(*fill) : 0.0;
  }
  if (node->is(Op::GreaterOrEqual) && compares_count_with_zero(*node, budget)) return 1;
  const std::optional<double> condition =
      node->is(Op::Where) ? fill_of(node->input(0), budget) : std::nullopt;
  return condition ? fill_of(node->input(*condition != 0 ? 1 : 2), budget) : std::nullopt;
}

}  // namespace

std::optional<double> fill_value(const Value& value) {
  int budget = max_nodes;
  return fill_of(value, budget);
}

}  // namespace onnxhone
