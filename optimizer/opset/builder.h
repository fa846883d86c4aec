#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "ir/model.h"

namespace onnxhone::opset {

// Makes names for new values that no value of a model has.
class FreshNames {
 public:
  explicit FreshNames(const Model& model);

  std::string like(const std::string& stem);

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int64_t> counts_;
};

// A graph of the raised model, to which nodes are appended.
struct Builder {
  Graph* graph;
  // The graph that takes new constants as initializers. Null in a function, which has Constant nodes instead.
  Graph* home_of_constants;
  FreshNames* names;

  int opset() const { return graph->opsets().version(); }
  const Schema& schema(Op op) const { return graph->opsets().schema(op); }

  const Value& constant(Tensor tensor, const std::string& stem) const;
  // A parameter such as {"axes", Ints{1}} becomes an attribute or a constant input, as the opset has it.
  const Value& add(Op op, Values inputs, Attributes parameters, const std::string& stem) const;
};

}  // namespace onnxhone::opset
