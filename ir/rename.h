// Names that say where a node or a value stands in the graph. See docs/graph-tools.md.
#pragma once

#include "ir/model.h"

namespace onnxhone {

struct RenameOptions {
  // Leave the names of the inputs and outputs that a caller sees.
  bool keep_io = false;
};

// An entry for each node and each value, whether or not its name changed. Those of the main graph come first.
// New names are unique; old ones may repeat, and a node's may be empty.
struct Renaming {
  struct Entry {
    std::string old_name, new_name;
  };
  std::vector<Entry> nodes, values;
};

// Renames the main graph and its subgraphs, but not the bodies of local functions. The new names depend on no
// old one but those that stay, so a second call changes nothing.
Renaming rename(Model& model, const RenameOptions& options = {});

// A copy of a renamed model in which each node and value has the old name that `renaming` gives for it.
Model with_old_names(const Model& model, const Renaming& renaming);

}  // namespace onnxhone
