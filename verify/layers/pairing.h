// Finds the values of the candidate that stand for values of the original.
#pragma once

#include "verify/interface.h"
#include "verify/layers/report.h"
#include "verify/layers/sketch.h"

namespace onnxhone {

// A model with what one run showed of its values.
struct Side {
  const Model& model;
  std::vector<NamedDatum> feeds;
  Sketches sketches;
};

// Only a guess, unless it is between outputs: a name may have passed to other content, and contents may be
// alike by chance.
struct Pair {
  const Value* original;
  const Value* candidate;
  Pairing pairing;
  // The same operator makes both, from values that are paired.
  bool is_twin = false;
  // Both have one name, and are made from values that are paired.
  bool is_in_place = false;
};

// In the order in which the candidate makes them. Several of its values may share a partner.
std::vector<Pair> pair_values(const Side& original, const Side& candidate, const Interface& interface,
                              const std::map<std::string, std::string>& aliases);

}  // namespace onnxhone
