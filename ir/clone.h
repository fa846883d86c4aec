// Copies of graphs. Tensors are shared, not copied.
#pragma once

#include <unordered_map>

#include "ir/model.h"

namespace onnxhone {

// Copies nodes from one graph to another, and remembers which new value stands for which old one.
// A value that it has not met stands for itself, as the captures of a body do.
class Cloner {
 public:
  enum class Weights : uint8_t { shared, out_of_files };

  Cloner() = default;
  explicit Cloner(Weights weights) : weights_(weights) {}
  // Also resolves references to the attributes of `caller`, a call of `function`.
  Cloner(const Function& function, const Node& caller) : function_(&function), caller_(&caller) {}

  // A null `copy` leaves the input out wherever `original` is read.
  void bind(const Value& original, const Value* copy) { copies_[&original] = copy; }
  const Value* copy_of(const Value* original) const;

  // Creates the copy in `target`, with the schema of that graph's opsets, but does not insert it.
  Node& clone(const Node& node, Graph& target);
  // Fills an empty graph.
  void clone(const Graph& graph, Graph& target);
  // The initializers and nodes alone. The graph's inputs must be bound.
  void clone_contents(const Graph& graph, Graph& target);
  // Adds `attribute` to `target`, with copies of any graphs that it refers to among those of `holder`.
  void clone(Attribute attribute, const Node* holder, Node& target);

 private:
  std::unordered_map<const Value*, const Value*> copies_;
  Weights weights_ = Weights::shared;
  const Function* function_ = nullptr;
  const Node* caller_ = nullptr;
};

// With `out_of_files`, tensors that lie in a file are copied, so that the file may then change.
Model clone(const Model& model, Cloner::Weights weights = Cloner::Weights::shared);

// The body of `function` as `caller` calls it: a graph with an input for each of the caller's inputs that
// is not left out, and with the caller's attributes in place of the references to them.
std::unique_ptr<Graph> instantiate(const Function& function, const Node& caller);

}  // namespace onnxhone
