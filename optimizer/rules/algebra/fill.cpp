#include "optimizer/rules/algebra/fill.h"

#include "ir/convert.h"
#include "optimizer/match.h"

namespace onnxhone {

std::optional<double> fill_value(const Value& value) {
  constexpr int max_moves = 8;
  const Value* source = &value;
  for (int moves = 0; moves < max_moves && !source->constant() && source->producer(); ++moves) {
    const Node& node = *source->producer();
    if (node.is(Op::ConstantOfShape)) {
      const Tensor* fill = node.find<Tensor>("value");
      return fill ? to_double(*fill) : 0.0;
    }
    const bool moves_elements = is_reshaping(node) || node.is(Op::Expand) || node.is(Op::Slice) ||
                                node.is(Op::Split) || node.is(Op::Tile) || node.is(Op::Transpose) ||
                                node.is(Op::Gather);
    if (!moves_elements) return std::nullopt;
    source = &node.input(0);
  }
  return uniform_value(*source);
}

}  // namespace onnxhone
