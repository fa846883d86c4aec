// The part of a model that lies between given values of its main graph.
#pragma once

#include <map>

#include "ir/model.h"

namespace onnxhone {

struct Cut {
  // An initializer among the inputs loses its tensor. A value may be both an input and an output.
  Values inputs, outputs;
  // Like inputs, but they become initializers.
  std::map<const Value*, Tensor> constants;
};

// What it takes to compute the outputs of a cut. Each list is in the order of the graph or of the cut.
struct Reach {
  std::vector<const Node*> nodes;
  // The inputs of the cut that are read.
  Values inputs;
  // The initializers that are read, and the constants of the cut.
  Values weights;
  // The inputs of the graph that are read, though the cut does not list them. It is closed if there are none.
  Values missing;
};

// Follows what bodies capture too.
Reach reach_of(const Graph& graph, const Cut& cut);

// The type that a value is declared with if a cut ends at it: that of the model's interface, else its fact's,
// else the stored one. It may be incomplete.
Type type_at_cut(const Value& value);
// Whether ONNX allows the type for an input or output of a main graph: a tensor needs a rank.
bool is_complete(const Type& type);

// A model with the inputs and outputs of the cut, in their order, and only the nodes, weights and functions
// that it needs. Weights that a caller may override stay so. Fails if the cut is not closed, or if the type
// of an input is unknown.
Model cut_out(const Model& model, const Cut& cut);

}  // namespace onnxhone
