// What it takes to run nodes and graphs, from the facts of their values. No weight is read.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "interpreter/inference.h"

namespace onnxhone {

// A sum in which a part that cannot be told counts as 0.
struct Tally {
  Dim amount;
  bool is_lower_bound = false;

  Tally& operator+=(const Tally& other);
};

struct NodeCost {
  // Of the products of matrices, convolutions, attention and recurrent cells, in bodies and functions too.
  Tally multiply_adds;
  // Of the node's own operands, packed as in a file.
  Tally bytes_read, bytes_written;
};

struct GraphCost {
  // In the order of the graph's nodes.
  std::vector<NodeCost> nodes;
  Tally multiply_adds;
  // The most bytes that are live while a node runs, weights and what is computed from them alone left out.
  Tally peak_bytes;
};

// Whether the node's work is a number of multiply-adds. For others, Operator::multiply_adds is an estimate.
bool counts_multiply_adds(const Node& node);

class CostCounter {
 public:
  // `inference` has given the model its facts, and gives them to the functions that it calls.
  CostCounter(Model& model, Inference& inference) : model_(model), inference_(inference) {}

  GraphCost count_model();

  // Why figures are lower bounds.
  const std::set<std::string>& gaps() const { return gaps_; }

 private:
  struct Work {
    Tally multiply_adds;
    // Within the bodies or the function.
    Tally peak_bytes;
  };

  GraphCost count_graph(const Graph& graph);
  Work work_of(const Node& node);
  Work work_of_body(const Graph& body);
  Work work_of_branches(const Node& node);
  Work work_of_trips(const Node& node, const Dim& trips);
  Work work_of_expansion(const Node& node);
  Tally multiply_adds_of(const Node& node, const Operator& op);
  Tally bytes_read(const Node& node);
  Tally bytes_of(const Value& value);
  Tally known_part(const Dim& amount);
  Tally gap(std::string reason);
  bool is_weight(const Value& value) const;
  void mark(const Value& value, bool as_weight);

  Model& model_;
  Inference& inference_;
  std::set<const Value*> computed_weights_;
  std::set<std::string> gaps_;
};

}  // namespace onnxhone
