// How each family of operators works on transposed operands.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "optimizer/rule.h"
#include "optimizer/rules/transposes/view.h"

namespace onnxhone {

// A node, given these views of its inputs and these parameters, computes this view of each of its results.
struct Move {
  // The entries of a list such as "pads", which need not be constant, at these positions.
  struct Reordering {
    std::string_view parameter;
    Ints positions;
  };

  // Nothing, or no entry, for an input that is read as it is.
  std::vector<std::optional<View>> inputs;
  View results;
  Attributes parameters;
  std::vector<Reordering> lists;
  // For Shape: where the old result's elements are in the whole new shape.
  std::optional<Ints> sizes;
  // Runtimes are slower on the new axes than on the old.
  bool is_slower = false;
};

// The way for `node` to read or make `value` with its axes in this order, if there is one of this accuracy.
std::optional<Move> find_move(const Node& node, const Value& value, const Order& order, Accuracy accuracy);
// The most that a move of this node can keep.
Accuracy accuracy_of_moving(const Node& node);

}  // namespace onnxhone
