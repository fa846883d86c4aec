// Finds the nodes that we cannot run and that two models both hold.
#pragma once

#include "verify/interface.h"

namespace onnxhone {

struct UnknownPairs {
  // The original's node and the candidate's, in the original's order.
  std::vector<std::pair<const Node*, const Node*>> nodes;
  // Whether order alone chose among several.
  bool is_guess = false;
};

// By how their operands are computed, then by the names of their results, then by their own, then in order.
UnknownPairs pair_unknown_nodes(const Model& original, const Model& candidate, const Interface& interface);

}  // namespace onnxhone
