// Which inputs and outputs of two models stand for each other.
#pragma once

#include <map>
#include <set>

#include "ir/datum.h"
#include "ir/model.h"

namespace onnxhone {

struct Interface {
  // If the models cannot stand in for each other: why, with both interfaces. Then the rest is empty.
  std::string mismatch;
  // The candidate's name for each of the original's inputs that it has under another.
  std::map<std::string, std::string> renamed_inputs;
  // The inputs that have an initializer in the original, and that both models let the caller give.
  std::set<std::string> overridable;
  // For each of the original's outputs, the position of the candidate's.
  std::vector<size_t> outputs;
  Strings notes;

  std::string candidate_name(const std::string& input) const;
  std::vector<NamedDatum> candidate_feeds(std::span<const NamedDatum> feeds) const;
};

// Pairs by name. What is left over on both sides pairs by position.
Interface pair_interfaces(const Model& original, const Model& candidate);

}  // namespace onnxhone
