// The nodes around the first wrong layer in both graphs, as text that is ready to draw.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/model.h"
#include "verify/verify.h"

namespace onnxhone::api {

// An attribute or a constant operand of a node.
struct Detail {
  std::string name, text;
  // From the detail of that name in the node's counterpart.
  bool differs = false;
};

struct Box {
  enum class Role {
    // It feeds the layer or reads it.
    context,
    // A node of the layer.
    suspect,
    // One for which the other graph has no node of the same operator.
    unmatched,
  };

  // Empty for an input of the graph.
  std::string op_type;
  // Of the value that the box stands for.
  std::string value, type;
  Role role = Role::context;
  // Whether that is the layer's value.
  bool is_wrong = false;
  std::vector<Detail> details;
  // The earlier boxes that it reads, in the order of its operands.
  Ints sources;
};

struct Excerpt {
  std::vector<Box> boxes;
  // How many of the layer's first nodes are left out for want of room.
  int64_t omitted = 0;
};

struct Neighbourhood {
  // The second is empty if the candidate is a recording.
  Excerpt original, candidate;
};

// Nothing unless a layer differs. `candidate` is null for a recording.
std::optional<Neighbourhood> neighbourhood_of(const Verification& verification, const Model& original,
                                              const Model* candidate);

}  // namespace onnxhone::api
