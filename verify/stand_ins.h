// Stand-ins for the operators that we cannot run. Where two models hold the same such node, its results
// become inputs of both main graphs, and probes take the place of its operands. Any tool can run what is
// left.
#pragma once

#include <optional>

#include "ir/model.h"

namespace onnxhone {

struct StandIns {
  // They have the old interfaces, and then the inputs in `made_up`. Nodes without a partner are still in
  // them.
  Model original, candidate;
  Strings made_up;
  // What this means for the verdict.
  Strings notes;
};

// Nothing if no such node is in both models.
std::optional<StandIns> add_stand_ins(const Model& original, const Model& candidate);

// A probe is an Identity node whose input is compared like an output, each time that it runs. Both models
// give it the same label, which no other probe has. Null for any other node.
const std::string* probe_label(const Node& node);

}  // namespace onnxhone
