#include "interpreter/branches.h"

namespace onnxhone {

const Graph* taken_branch(const Node& node) {
  if (!node.is(Op::If)) return nullptr;
  const Dims condition = elements_of(node.input(0).fact).value_or(Dims{});
  if (condition.size() != 1) return nullptr;
  if (condition[0] == 0) return &node.body("else_branch");
  return differ(condition[0], 0) ? &node.body("then_branch") : nullptr;
}

}  // namespace onnxhone
