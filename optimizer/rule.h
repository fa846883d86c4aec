// The definition of a rule. See docs/architecture.md for how to add one.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "optimizer/patch.h"

namespace onnxhone {

// A rule is tried only when no rule of an earlier stage has anything left to do.
enum class Stage : uint8_t {
  // Folds and removals, which no later rule is the worse for.
  clean,
  // Patterns of many nodes, before smaller rules take them apart.
  fuse,
  simplify,
  // Moves that pay only once the graph around them is settled.
  move,
  // Rewrites into the operators of a target. Each has a stage of its own from here on: see `lowering`.
  lower,
};

// The stage of the lowering rule that comes at this place in its profile, counted from 0.
constexpr Stage lowering(int place) { return static_cast<Stage>(static_cast<int>(Stage::lower) + place); }

enum class Accuracy : uint8_t {
  // Every bit of every result is kept.
  exact,
  // Results may differ by rounding, and in the sign of a zero.
  rounding,
};

struct Rule {
  std::string_view name;
  std::string_view formula;
  // The operators of the nodes that it is tried on; all if empty.
  std::vector<Op> roots;
  // Looks at the node and its surroundings and, if they match, describes the change in the patch.
  Outcome (*apply)(const Node&, Patch&);
  Stage stage;
  Accuracy accuracy;
  // Set by `family`.
  std::string_view family;
};

using Rules = std::vector<Rule>;

Rules family(std::string_view name, std::initializer_list<Rules> lists);

}  // namespace onnxhone
