// Questions that rules ask about nodes and values. A "no" may mean only that the answer is not known.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"
#include "kernels/shape_call.h"

namespace onnxhone {

namespace detail {
struct InputFacts {
  explicit InputFacts(const Node& node);
  std::vector<const Fact*> facts;
};
}  // namespace detail

// A node as its shape rule sees it. `Query(node).ints("axes")` finds a parameter at any opset, and the
// kernels' own readers of windows, slices and axes take a Query too.
class Query : private detail::InputFacts, public ShapeCall {
 public:
  explicit Query(const Node& node) : InputFacts(node), ShapeCall(node, facts) {}
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
};

bool have_same_shape(const Value& a, const Value& b);

// The number in a constant of one element, or in all the elements of a larger one.
std::optional<double> uniform_value(const Value& value);
inline bool is_all(const Value& value, double number) { return uniform_value(value) == number; }

// Whether broadcasting `operand` against a tensor of this shape leaves the shape as it is.
bool broadcasts_into(const Value& operand, const Dims& shape);

// The operands of a node with two inputs, of which exactly one is constant.
struct WithConstant {
  const Value& variable;
  const Value& constant;
  bool constant_first;
};
std::optional<WithConstant> split_off_constant(const Node& node);

// Reshape, Flatten, Squeeze and Unsqueeze, which keep the elements in their order.
bool is_reshaping(const Node& node);

// For the inputs of a node.
inline bool is_constant_or_absent(const Value* input) { return !input || input->constant(); }

// The types for which runtimes have kernels of the operators that fusions make.
inline bool is_fusable(ElementType type) {
  return type == ElementType::float32 || type == ElementType::float16;
}

}  // namespace onnxhone
