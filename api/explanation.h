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

// A node that a lowering rule is meant for, but that missed one of its conditions.
struct Leftover {
  // As messages give it.
  std::string node;
  std::string op;
  // The name of its first result that has one.
  std::string output;
  std::string rule, reason;
};

// Each once, in the order of the model, which `rules` must have made. Nothing if none of them lowers.
std::optional<std::vector<Leftover>> leftovers_of(const Model& model, const OptimizerResult& result,
                                                  const std::vector<Rule>& rules);

// An entry for each operator and kind of reason, with the operator in place of the rule.
std::vector<Explanation::Entry> gathered(std::span<const Leftover> leftovers);

}  // namespace onnxhone::api
