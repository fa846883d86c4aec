// The operators that the interpreter runs, and those that a model needs. A domain is never "": that one is
// called ai.onnx.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/model.h"

namespace onnxhone::api {

struct OpsetRange {
  int first = 0;
  // Nothing if there is no limit.
  std::optional<int> last;
};

// What the inputs and outputs that a schema ties together may hold.
struct TypeVariable {
  // As in "T". For an operand that is tied to no other, the name of the operand.
  std::string name;
  std::vector<ElementType> element_types;
  // Whether it also allows sequences, optionals or maps.
  bool containers = false;
};

struct SupportedOperator {
  std::string domain, name;
  std::vector<OpsetRange> opsets;
  // At the last of those opsets. Nothing if ONNX has no schema for it.
  std::optional<std::vector<TypeVariable>> types;
};

struct NeededOperator {
  std::string domain, name;
  int opset = 0;
  // Subgraphs count, and so does each local function that is called, once.
  int64_t nodes = 0;
  bool supported = false;
  // Those at which we run an operator of this name.
  std::vector<OpsetRange> opsets;
};

// Both are sorted by domain and name.
std::vector<SupportedOperator> supported_operators();
std::vector<NeededOperator> needed_operators(const Model& model);

}  // namespace onnxhone::api
