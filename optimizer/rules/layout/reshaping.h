// Nodes that give a tensor another shape, and have only constant operands.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/patch.h"

namespace onnxhone {

// A node with one variable input, planned but not yet added to a patch.
struct Leg {
  Op op;
  Attributes parameters;
};
using Route = std::vector<Leg>;

const Value& follow(Patch& patch, const Value& x, const Route& route);

// No node, a Reshape, or else a Squeeze, Unsqueeze or Flatten. Nothing if none of them gives the shape `to`
// for all values of the symbols, 0 included. Both shapes must have as many elements.
std::optional<Route> reshaping_route(const Dims& from, const Dims& to, int opset);

// A Reshape of `x` to `shape` by a constant operand, or null if no constant gives that shape for all values
// of the symbols, 0 included. `x` must have as many elements as `shape`.
const Value* reshape_by_constant(Patch& patch, const Value& x, const Dims& shape);

// `x` in that shape by `reshaping_route`, or null. The rank of `x` may be unknown.
const Value* in_shape(Patch& patch, const Value& x, const Dims& shape);

}  // namespace onnxhone
