#include "verify/index_reach.h"

namespace onnxhone {
namespace {

// `budget` counts the values that may still be visited.
Dim largest(const Value& value, int& budget) {
  if (const std::optional<Dims> elements = elements_of(value.fact); elements && elements->size() == 1) {
    if (elements->front().is_known()) return elements->front();
  }
  const Node* node = value.producer();
  if (!node || --budget < 0) return Dim::unknown();
  const auto operand = [&](int index) { return largest(node->input(index), budget); };
  switch (node->op()) {
    case Op::Range: return operand(2) == 1 ? operand(1) - 1 : Dim::unknown();
    case Op::Add: return operand(0) + operand(1);
    case Op::Mul: return operand(0) * operand(1);
    case Op::Cast:
    case Op::Expand:
    case Op::Flatten:
    case Op::Identity:
    case Op::Reshape:
    case Op::Squeeze:
    case Op::Transpose:
    case Op::Unsqueeze: return operand(0);
    default: return Dim::unknown();
  }
}

}  // namespace

Dim largest_index(const Value& indices) {
  int budget = 64;
  try {
    return largest(indices, budget);
  } catch (const Error&) {
    return Dim::unknown();  // It overflows.
  }
}

}  // namespace onnxhone
