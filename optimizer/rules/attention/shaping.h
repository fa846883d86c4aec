// Brings operands into the exact shapes that Attention and RotaryEmbedding demand.
#pragma once

#include "optimizer/patch.h"

namespace onnxhone {

Dims joined(std::span<const Dim> front, std::span<const Dim> back);
// `shape` with ones in front, up to this rank.
Dims padded(const Dims& shape, size_t rank);
// Of a stack of matrices, whose rank is known and 2 or more: the sizes of the stack, and of each matrix.
Dims stack_shape(const Value& x);
Dims matrix_shape(const Value& x);

// The nearest of `x` and the values that it was reshaped from to have this shape, or null.
const Value* before_reshaping(const Value& x, const Dims& shape);

// Reads the sizes that no constant can give from the graph's inputs, else from `sources`. Fails if none has
// them.
class Shaper {
 public:
  Shaper(Patch& patch, const Values& sources);

  const Value& reshaped(const Value& x, const Dims& shape) const;
  const Value& expanded(const Value& x, const Dims& shape) const;

 private:
  const Value& size_list(const Dim& size) const;
  const Value& shape_operand(const Dims& shape) const;

  Patch& patch_;
  Values sources_;
};

}  // namespace onnxhone
