// The values at which two models can be cut alike.
#pragma once

#include "verify/interface.h"
#include "verify/layers/report.h"
#include "verify/reduce/trace.h"

namespace onnxhone {

// A value of the original and the one that stands for it in the candidate.
struct Link {
  enum class Role {
    input,
    output,
    // Within the graphs. A part may begin or end at it.
    layer,
    // A part may only end at it, since the two have other shapes or are constant.
    end,
  };

  Role role;
  const Value *original, *candidate;
  // With the sizes of the run.
  Type type, candidate_type;
  // Whether the candidate's tensor has another layout or precision, and then its axes in the original's
  // order.
  bool needs_conversion = false;
  Ints axes;
};

// The inputs, then the layers by depth, then the outputs. Without a report, layers pair by name and type.
std::vector<Link> link_models(const Trace& original, const Trace& candidate, const Interface& interface,
                              const std::optional<LayerReport>& report);

// These give a value of a part of the candidate the name, type and layout that it has in the original.
void adapt_input(Graph& graph, const Value& input, const Link& link);
void adapt_output(Graph& graph, int index, const Link& link);

}  // namespace onnxhone
