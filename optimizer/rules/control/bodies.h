// Questions about the bodies of If, Loop and Scan, and copies of them with parts left out.
#pragma once

#include <unordered_set>

#include "ir/clone.h"

namespace onnxhone {

// The value of which this is a copy by Identity nodes, or else the value itself.
const Value& origin_of(const Value& value);

// The element of a condition or a count. Unknown unless there is exactly one.
Dim sole_element(const Value& value);

// The values of one body that must be computed: those that are asked for, the results of unknown operators,
// and all that these are computed from.
class NeededValues {
 public:
  NeededValues(const Model& model, const Graph& body);

  void add(const Value& value);
  bool contains(const Value& value) const { return values_.contains(&value); }
  bool contains(const Node& node) const { return nodes_.contains(&node); }

 private:
  void add(const Node& node, Values& pending);
  void add_all(Values pending);

  const Graph& body_;
  std::unordered_set<const Value*> values_;
  std::unordered_set<const Node*> nodes_;
};

// Gives `node` the attribute `name`: a copy of `body` with these of its outputs and the nodes that they need.
// Inputs, initializers and results that `cloner` has bound are left out, and their copies read instead.
void add_body(Node& node, std::string name, const Model& model, const Graph& body, const Values& outputs,
              Cloner cloner = {});

}  // namespace onnxhone
