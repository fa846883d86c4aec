#pragma once

#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "optimizer/patch.h"

namespace onnxhone {

// What a commit did to the graph.
struct Changes {
  std::vector<const Node*> added;
  // Nodes and sinks that read another value than before.
  std::vector<const Node*> rewired;
  // Values that lost a reader and are still there.
  Values relieved;
  // Each old value, and the one that stands for it now.
  std::vector<std::pair<const Value*, const Value*>> replaced;
};

// The only code that changes a graph under optimization.
class Commit {
 public:
  // Checks the patch and computes its constants. Fails with the reason if it is refused.
  Commit(Patch& patch, int64_t max_growth);

  // Cannot fail.
  Changes apply();

 private:
  bool is_new(const Value& value) const;
  bool folds(const Value& value) const;

  void check_types() const;
  void bridge_outputs();
  void find_needed_nodes();
  void check_validity(const Node& node) const;
  void find_dying();
  void check_growth();
  void fold();

  void name_inlined_values();
  void name_new_values();
  void substitute(const Patch::Replacement& replacement, Changes& changes);

  Patch& patch_;
  Workspace& workspace_;
  Graph& graph_;
  const int64_t max_growth_;
  // Of the file, in bytes.
  int64_t growth_ = 0;
  // The staged nodes, and whether each folds.
  std::unordered_map<const Node*, bool> staged_;
  std::unordered_set<const Value*> new_constants_;
  // For each staged node that a replacement needs, the old node that it goes before.
  std::unordered_map<const Node*, const Node*> successors_;
  // The new constants, computed or not yet, that the graph will hold.
  Values kept_constants_;
  std::vector<const Node*> dying_nodes_;
  Values dying_constants_, relieved_;
};

}  // namespace onnxhone
