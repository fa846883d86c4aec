// A set of nodes that are to work in another order of axes, and what that would cost at its boundary.
#pragma once

#include <map>
#include <unordered_map>

#include "optimizer/rules/transposes/handlers.h"

namespace onnxhone {

// Each count is a change against the graph as it is.
struct Cost {
  // Transposes that move elements, and how many they move.
  int transposes = 0;
  Dim elements;
  int slower_nodes = 0;
  int nodes = 0;
  // New nodes where there may be none, such as between an operator and its QuantizeLinear.
  int misplaced = 0;
};

// Whether `a` is shown to be less: by Transposes, then by slower nodes, then by elements, then by nodes.
bool is_cheaper(const Cost& a, const Cost& b);

class Region {
 public:
  explicit Region(const Graph& graph) : graph_(&graph) {}

  // False, with no change, if the node cannot be part of a region.
  bool join(const Node& node, const Move& move);
  void leave(const Node& node);

  const Cost& cost() const { return cost_; }
  // How many Transposes and Reshapes have been found at the boundary, at any time.
  int views_met() const { return views_met_; }

  void rewrite(Patch& patch);

 private:
  // A value, and the Transposes and Reshapes that make other views of it. Its producer gives one view for
  // free; each other view that has a reader takes a node. All views are canonical.
  struct Source {
    const Value* root;
    Dims shape;
    // The product of the shape, once it is needed.
    std::optional<Dim> elements;
    // The root as it is, and what its producer would make.
    View own, made;
    std::map<View, int64_t> readers;
    // In the order of the graph.
    std::vector<std::pair<const Node*, View>> view_nodes;
    // Set where no node may come between the producer and a reader: how many there are now.
    std::optional<int> most_nodes;
    // While rewriting: the root's successor, if its producer moves, and the views at hand.
    const Value* successor = nullptr;
    std::map<View, const Value*> values;

    View view(const View& of_root) const { return canonical(of_root, shape); }
    // Without the elements.
    Cost price() const;
  };
  // A value as a view of a root.
  struct Origin {
    const Value& root;
    View view;
  };

  std::optional<View> view_by(const Node& node) const;
  Origin origin_of(const Value& value) const;
  bool is_workable(const Value& value) const;
  Source& source_of(const Value& value);
  void account(const Node& node, const Move& move, int sign);

  const Value* read(Patch& patch, const Value& value, const std::optional<View>& view, const Node& reader);
  const Value& provide(Patch& patch, Source& source, const View& view, const Node& reader);
  void rewrite_node(Patch& patch, const Node& node, const Move& move);
  void rewrite_readers(Patch& patch, Source& source);

  const Graph* graph_;
  std::unordered_map<const Node*, Move> moves_;
  std::unordered_map<const Value*, Source> sources_;
  Cost cost_;
  int views_met_ = 0;
};

}  // namespace onnxhone
