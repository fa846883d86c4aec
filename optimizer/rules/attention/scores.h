// What happens to the product of queries and keys on its way to the Softmax.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"

namespace onnxhone {

// value * factor, for a finite factor above 0.
struct Scaled {
  const Value* value;
  double factor;
};
// Nothing unless a Mul or a Div by such a number, which keeps the shape, makes `x`.
std::optional<Scaled> as_scaled(const Value& x);

// scores + operand * factor, or Where(operand, scores, fill), or Where(operand, fill, scores).
struct Masking {
  const Value* operand;
  // The sizes before the last two that the scores have here, and that the operand broadcasts against.
  Dims stack;
  double factor = 1;
  std::optional<double> fill;
  bool fills_where_true = false;
};

// softcap * Tanh(scale * product / softcap), or without a softcap scale * product; then each masking in turn.
struct Scores {
  const Node* product;
  double scale = 1;
  double softcap = 0;
  std::vector<Masking> maskings;
  // From the product on.
  std::vector<const Node*> nodes;

  // The nodes that adapt a mask merge with those of the other layers that read it.
  bool shares_a_mask() const;
};
std::optional<Scores> as_scores(const Value& value);

// The input of the reshaping node that makes `x`, if it keeps the last two axes as they are. Else null.
const Value* before_restacking(const Value& x);

}  // namespace onnxhone
