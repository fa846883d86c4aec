// Stand-ins for the operators that we cannot run. Where two models hold the same such node, its results
// become inputs of both main graphs, and probes take the place of its operands. Any tool can run what is
// left.
#pragma once

#include <optional>
#include <unordered_map>

#include "verify/interface.h"

namespace onnxhone {

struct StandIn {
  const Model* source;
  // It has the source's interface, and then the made-up inputs. Nodes without a partner are still in it.
  Model model;
  // For each node of its main graph, the position in the source's of the node that it stands for.
  std::unordered_map<const Node*, int64_t> depths;
};

struct StandIns {
  // Positions in the main graphs of the two sources.
  struct Place {
    int64_t depth, candidate_depth;
  };

  StandIn original, candidate;
  // By label, the nodes whose operands are probed, or those whose bodies hold them.
  std::map<std::string, Place> probes;
  // Whether order alone paired some of the nodes, so that a difference proves nothing.
  bool is_guess = false;
  // The names of the added inputs.
  Strings made_up;
  // What this means for the verdict.
  Strings notes;
};

// Nothing if no such node is in both models.
std::optional<StandIns> add_stand_ins(const Model& original, const Model& candidate,
                                      const Interface& interface);

// A probe is an Identity node whose input is compared like an output, each time that it runs. Both models
// give it the same label, which no other probe has. Null for any other node.
const std::string* probe_label(const Node& node);

}  // namespace onnxhone
