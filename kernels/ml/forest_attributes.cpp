// The two encodings of trees. The older operators name a node by its tree and its id, and list leaves among
// the nodes. TreeEnsemble names it by its position, and lists leaves apart.
#include <array>
#include <cmath>

#include "ir/convert.h"
#include "kernels/ml/forest.h"

namespace onnxhone::ml {
namespace {

using Test = Forest::Test;
using Vertex = Forest::Vertex;

const Ints& column(const Node& node, std::string_view name, size_t length) {
  const Ints& list = list_of<Ints>(node, name);
  require_length(name, list.size(), static_cast<int64_t>(length));
  return list;
}

int32_t index_below(int64_t limit, int64_t index, std::string_view name) {
  require(index >= 0 && index < std::min<int64_t>(limit, INT32_MAX), "the index ", index, " in ", name,
          " is out of range");
  return static_cast<int32_t>(index);
}

std::vector<double> reals_of(const Tensor& list, std::string_view name, size_t length) {
  require(is_ordinary_float(list.type()), name, " must hold floats, not ", list.type());
  require_length(name, list.size(), static_cast<int64_t>(length));
  return to_doubles(list);
}

// What both encodings say alike of each node.
void add_nodes(Forest& forest, const Node& node, std::span<const Test> tests, const Tensor& thresholds) {
  const std::vector<double> values = reals_of(thresholds, "the list of thresholds", tests.size());
  const Ints& features = column(node, "nodes_featureids", tests.size());
  constexpr std::string_view nan_name = "nodes_missing_value_tracks_true";
  const Ints& nan_is_true = list_of<Ints>(node, nan_name);
  if (!nan_is_true.empty()) require_length(nan_name, nan_is_true.size(), std::ssize(tests));
  forest.threshold_type = thresholds.type();
  forest.vertices.resize(tests.size());
  for (size_t i = 0; i < tests.size(); ++i) {
    if (tests[i] == Test::leaf) continue;
    forest.vertices[i] = {.threshold = values[i],
                          .feature = index_below(INT32_MAX, features[i], "nodes_featureids"),
                          .test = tests[i],
                          .nan_is_true = !nan_is_true.empty() && nan_is_true[i] != 0};
    forest.features = std::max(forest.features, features[i] + 1);
  }
}

// Takes away the vertices that nothing leads to. Only a cycle keeps any from being taken.
void check_acyclic(std::span<const Vertex> vertices) {
  std::vector<int32_t> parents(vertices.size());
  for (const Vertex& vertex : vertices) {
    if (vertex.test == Test::leaf) continue;
    ++parents[vertex.if_true];
    ++parents[vertex.if_false];
  }
  std::vector<int32_t> taken;
  for (int32_t i = 0; i < std::ssize(vertices); ++i) {
    if (parents[i] == 0) taken.push_back(i);
  }
  for (size_t next = 0; next < taken.size(); ++next) {
    const Vertex& vertex = vertices[taken[next]];
    if (vertex.test == Test::leaf) continue;
    for (const int32_t child : {vertex.if_true, vertex.if_false}) {
      if (--parents[child] == 0) taken.push_back(child);
    }
  }
  require(taken.size() == vertices.size(), "a tree has a cycle");
}

// The positions of nodes by their tree and id.
class NodeIndex {
 public:
  NodeIndex(const Ints& trees, const Ints& ids)
      : trees_(trees), ids_(ids), sorted_(count_up(std::ssize(ids))) {
    const auto key = [&](int64_t position) { return key_at(position); };
    if (!std::ranges::is_sorted(sorted_, {}, key)) std::ranges::sort(sorted_, {}, key);
    const auto twice = std::ranges::adjacent_find(sorted_, {}, key);
    if (twice != sorted_.end()) fail("tree ", trees[*twice], " has the node ", ids[*twice], " twice");
  }

  // Ids mostly count up from the root, so the position of a node of the same tree tells where to look first.
  int32_t find(int64_t tree, int64_t id, size_t neighbour) const {
    const std::pair wanted(tree, id);
    if (neighbour < ids_.size()) {
      const size_t guess = neighbour + static_cast<size_t>(id) - static_cast<size_t>(ids_[neighbour]);
      if (guess < ids_.size() && key_at(static_cast<int64_t>(guess)) == wanted)
        return static_cast<int32_t>(guess);
    }
    const auto found =
        std::ranges::lower_bound(sorted_, wanted, {}, [&](int64_t position) { return key_at(position); });
    require(found != sorted_.end() && key_at(*found) == wanted, "tree ", tree, " has no node ", id);
    return static_cast<int32_t>(*found);
  }

  // The node of each tree that is listed first, in the order of the list.
  std::vector<int32_t> roots() const {
    std::vector<int32_t> firsts;
    for (const int64_t position : sorted_) {
      if (firsts.empty() || trees_[firsts.back()] != trees_[position]) firsts.push_back(INT32_MAX);
      firsts.back() = std::min(firsts.back(), static_cast<int32_t>(position));
    }
    std::ranges::sort(firsts);
    return firsts;
  }

 private:
  std::pair<int64_t, int64_t> key_at(int64_t position) const { return {trees_[position], ids_[position]}; }

  std::span<const int64_t> trees_, ids_;
  Ints sorted_;
};

Test test_named(std::string_view name) {
  constexpr std::array<std::string_view, 6> names{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                                  "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  if (name == "LEAF") return Test::leaf;
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) fail("nodes_modes holds the unknown mode ", quote(name));
  return static_cast<Test>(found - names.begin());
}

// Sorts the votes by their nodes. Those of inner nodes are never counted.
void add_named_votes(Forest& forest, const Node& node, const NodeIndex& index) {
  const std::string prefix = node.op_type() == "TreeEnsembleClassifier" ? "class_" : "target_";
  const std::string targets_name = prefix + "ids";
  const Ints& targets = list_of<Ints>(node, targets_name);
  const Ints& trees = column(node, prefix + "treeids", targets.size());
  const Ints& ids = column(node, prefix + "nodeids", targets.size());
  const std::vector<double> weights = reals_of(
      any_list(node, {prefix + "weights", prefix + "weights_as_tensor"}), prefix + "weights", targets.size());
  std::vector<int32_t> owners;
  for (size_t i = 0; i < targets.size(); ++i) {
    owners.push_back(index.find(trees[i], ids[i], owners.empty() ? 0 : owners.back()));
    ++forest.vertices[owners.back()].count;
  }
  for (int32_t end = 0; Vertex& vertex : forest.vertices) vertex.first = end += vertex.count;
  forest.votes.resize(targets.size());
  for (size_t i = targets.size(); i-- > 0;) {
    forest.votes[--forest.vertices[owners[i]].first] = {index_below(forest.targets, targets[i], targets_name),
                                                        weights[i]};
  }
}

void read_by_name(Forest& forest, const Node& node) {
  std::vector<Test> tests;
  std::ranges::transform(list_of<Strings>(node, "nodes_modes"), std::back_inserter(tests), test_named);
  add_nodes(forest, node, tests, any_list(node, {"nodes_values", "nodes_values_as_tensor"}));
  const Ints& trees = column(node, "nodes_treeids", tests.size());
  const Ints& if_true = column(node, "nodes_truenodeids", tests.size());
  const Ints& if_false = column(node, "nodes_falsenodeids", tests.size());
  const NodeIndex index(trees, column(node, "nodes_nodeids", tests.size()));
  for (size_t i = 0; i < tests.size(); ++i) {
    if (tests[i] == Test::leaf) continue;
    forest.vertices[i].if_true = index.find(trees[i], if_true[i], i);
    forest.vertices[i].if_false = index.find(trees[i], if_false[i], i);
  }
  forest.roots = index.roots();
  add_named_votes(forest, node, index);
}

// The sets follow each other in the order of their nodes, with NaN between them.
void add_members(Forest& forest, const Node& node) {
  const Tensor list = any_list(node, {"membership_values"});
  forest.members = reals_of(list, "membership_values", list.size());
  const auto end = forest.members.end();
  auto next = forest.members.begin();
  for (Vertex& vertex : forest.vertices) {
    if (vertex.test != Test::member) continue;
    require(next != end, "membership_values has too few sets");
    const auto last = std::find_if(next, end, [](double member) { return std::isnan(member); });
    std::sort(next, last);
    vertex.first = static_cast<int32_t>(next - forest.members.begin());
    vertex.count = static_cast<int32_t>(last - next);
    next = last == end ? end : last + 1;
  }
  require(next == end, "membership_values has too many sets");
}

void read_by_position(Forest& forest, const Node& node) {
  std::vector<Test> tests;
  const auto& modes = node.get<Tensor>("nodes_modes");
  require(is_integer(modes.type()), "nodes_modes must hold integers, not ", modes.type());
  for (const int64_t mode : to_ints(modes)) {
    require(mode >= 0 && mode < static_cast<int>(Test::leaf), "nodes_modes holds the unknown mode ", mode);
    tests.push_back(static_cast<Test>(mode));
  }
  const int64_t count = std::ssize(tests);
  add_nodes(forest, node, tests, node.get<Tensor>("nodes_splits"));
  add_members(forest, node);

  const Ints& targets = node.get<Ints>("leaf_targetids");
  const std::vector<double> weights =
      reals_of(node.get<Tensor>("leaf_weights"), "leaf_weights", targets.size());
  for (int32_t i = 0; i < std::ssize(targets); ++i) {
    forest.vertices.push_back({.first = i, .count = 1});
    forest.votes.push_back({index_below(forest.targets, targets[i], "leaf_targetids"), weights[i]});
  }
  const auto link = [&](int32_t Vertex::* branch, std::string_view ids_name, std::string_view flags_name) {
    const Ints& ids = column(node, ids_name, count);
    const Ints& is_leaf = column(node, flags_name, count);
    for (int64_t i = 0; i < count; ++i) {
      const int32_t id = index_below(is_leaf[i] != 0 ? std::ssize(targets) : count, ids[i], ids_name);
      forest.vertices[i].*branch = static_cast<int32_t>(is_leaf[i] != 0 ? count + id : id);
    }
  };
  link(&Vertex::if_true, "nodes_truenodeids", "nodes_trueleafs");
  link(&Vertex::if_false, "nodes_falsenodeids", "nodes_falseleafs");
  for (const int64_t root : node.get<Ints>("tree_roots"))
    forest.roots.push_back(index_below(count, root, "tree_roots"));
}

}  // namespace

Forest read_forest(const Node& node, int64_t targets) {
  Forest forest{.targets = targets};
  (node.op_type() == "TreeEnsemble" ? read_by_position : read_by_name)(forest, node);
  check_acyclic(forest.vertices);
  return forest;
}

}  // namespace onnxhone::ml
