// The shapes of the broadcasting operators, and the walk over their symbolic elements.
#pragma once

#include "kernels/shape_call.h"

namespace onnxhone {

// Before opset 7, the second operand was placed at an axis of the first: by the attribute `axis` or, for
// PRelu, on the channels. NumPy's rule does the same once this many sizes of 1 are appended to its shape.
int64_t trailing_ones(const Node& node, int64_t first_rank, int64_t second_rank);

// All inputs broadcast to one another, or as they did at the node's opset.
void broadcast_shape(ShapeCall& call);

// Fails if the input is given, and is shown not to have exactly one element. Any rank will do.
void check_single_number(const ShapeCall& call, int input);

// The elements of result 0: `formula` of the inputs' elements at each position. They may be unknown.
std::optional<Dims> map_symbolic(const ShapeCall& call, FunctionRef<Dim(std::span<const Dim>)> formula);

template <Dim (*Formula)(const Dim&)>
std::optional<Dims> unary_elements(const ShapeCall& call) {
  return map_symbolic(call, [](std::span<const Dim> x) { return Formula(x[0]); });
}

// More than two inputs are combined from the left.
template <Dim (*Formula)(const Dim&, const Dim&)>
std::optional<Dims> binary_elements(const ShapeCall& call) {
  return map_symbolic(call, [](std::span<const Dim> x) {
    Dim result = x[0];
    for (const Dim& next : x.subspan(1)) result = Formula(result, next);
    return result;
  });
}

}  // namespace onnxhone
