// What the rules did and did not do, gathered so that a large model does not make a long list.
#pragma once

#include "optimizer/optimize.h"

namespace onnxhone::api {

struct Explanation {
  struct Entry {
    std::string rule;
    // Why it did not fire, as said of the first node. For the others only names and numbers differ.
    std::string reason;
    // In the order in which the rule met them.
    Strings nodes;
  };

  // An entry for each rule, by name.
  std::vector<Entry> fired;
  // An entry for each rule and kind of reason. The nodes are those of the result.
  std::vector<Entry> near_matches;
};

Explanation explain(const OptimizerResult& result);

}  // namespace onnxhone::api
