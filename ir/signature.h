// A node against its schema.
#pragma once

#include "ir/graph.h"

namespace onnxhone {

// Fails unless the node has the inputs, outputs and attributes that its operator needs, and the attributes
// have their types. Code that meets a standard node may rely on this.
void check_signature(const Node& node);

// Many parameters, such as Squeeze's "axes", are an attribute at one opset and an input at the next.
// This finds them by the name in the specification, wherever they are.
struct Parameter {
  // Exactly one is set, or neither if the node leaves the parameter out and it has no default.
  const Attribute* attribute = nullptr;
  std::optional<int> input;

  explicit operator bool() const { return attribute || input; }
};
Parameter find_parameter(const Node& node, std::string_view name);

// A number or a list as a tensor of rank 0 or 1, as the input that took its place would hold it.
Tensor to_tensor(const Attribute& attribute);

}  // namespace onnxhone
