#pragma once

#include <map>
#include <optional>
#include <string>

#include "ir/attribute.h"

namespace onnxhone::importers {

// NonMaxSuppression, TopK, Range and Resize have their present form from the first on.
inline constexpr int first_opset = 11, default_opset = 17;

// What the user asks of a translation.
struct Request {
  // By the name of a tensor. One that is no input becomes one, and the layers that it needs are left out.
  std::map<std::string, Dims> shapes;
  // Names of tensors. Empty for the network's own outputs.
  Strings outputs;
  std::optional<int> opset;
  // By name, the placeholders of TensorFlow that become a constant truth value.
  std::map<std::string, bool> fixed_inputs;
};

}  // namespace onnxhone::importers
