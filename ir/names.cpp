#include "ir/names.h"

#include <unordered_map>
#include <unordered_set>

#include "ir/traversal.h"

namespace onnxhone {
namespace {

void reserve_value_names(const Graph& root, FreshNames& names) {
  for_each_graph(root, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) { names.reserve(value.name); });
  });
}

void settle_node_names(Graph& graph) {
  std::unordered_set<std::string_view> seen(graph.nodes().size());
  std::vector<Node*> repeats;
  for (const Node& node : graph.nodes()) {
    if (!node.name.empty() && !seen.insert(node.name).second) repeats.push_back(&graph.edit(node));
  }
  if (repeats.empty()) return;
  FreshNames names;
  for (const Node& node : graph.nodes()) names.reserve(node.name);
  for (Node* node : repeats) node->name = names.numbered(node->name);
}

// The output of a body must be a value of that body, and a function cannot list a value twice. onnxruntime
// also leaves an output of a body unset if it repeats another.
void give_outputs_own_values(Graph& graph) {
  std::unordered_set<const Value*> seen;
  for (int i = 0; i < std::ssize(graph.outputs()); ++i) {
    const Value* output = graph.outputs()[i];
    if (&output->graph() == &graph && seen.insert(output).second) continue;
    Value& copy = graph.append(graph.opsets().schema(Op::Identity), {output}).add_output(output->name);
    copy.fact = output->fact;
    copy.stored = {.type = output->stored.type, .type_proto = output->stored.type_proto};
    graph.edit(graph.sink()).set_input(i, &copy);
  }
}

// Finds the values of a main graph or a function that must give up their names.
//
// No node's output may have a name that is visible where it is defined. Sibling bodies may share names, and
// so may a body and a later value of the graph around it. A body's input may even hide an outer value,
// as long as nothing in the body reads that value.
class Clashes {
 public:
  explicit Clashes(const Graph& root) {
    visible_.reserve(root.nodes().size() + root.initializers().size());
    for (const Values* interface : {&root.inputs(), &root.outputs()}) {
      for (const Value* value : *interface) {
        if (value->is_input() || value->is_output()) kept_.try_emplace(value->name, value);
      }
    }
    walk(root);
  }

  // In the order of the walk.
  const Values& losers() const { return losers_; }

 private:
  struct Binding {
    const Value* value = nullptr;
    // The binding of the same name that this one hides, as a position in `bindings_`.
    int hidden = -1;
  };

  void walk(const Graph& graph) {
    const size_t outer_count = bindings_.size();
    for (const Value* input : graph.inputs()) {
      if (input->is_input()) define(*input);
    }
    for (const Value* initializer : graph.initializers()) {
      if (initializer->initializer() && !initializer->is_input()) define(*initializer);
    }
    for (const Node& node : graph.nodes()) {
      read_inputs(node);
      for (const Graph* body : node.bodies()) walk(*body);
      for (const Value* output : node.outputs()) {
        if (!output->name.empty() || output->is_used()) define(*output);
      }
    }
    for (; bindings_.size() > outer_count; bindings_.pop_back())
      visible_[bindings_.back().value->name] = bindings_.back().hidden;
  }

  void define(const Value& value) {
    int& innermost = visible_.try_emplace(value.name, -1).first->second;
    const auto owner = kept_.find(value.name);
    const bool is_reserved = !value.graph().owner() && owner != kept_.end() && owner->second != &value;
    if (value.name.empty() || is_reserved ||
        (innermost >= 0 && !may_hide(value, *bindings_[innermost].value))) {
      give_up(value);
      return;
    }
    bindings_.push_back({&value, innermost});
    innermost = static_cast<int>(bindings_.size()) - 1;
  }

  // An input of a body may hide a value. An initializer may by the checker, but runtimes differ on which of
  // the two they then read.
  static bool may_hide(const Value& value, const Value& outer) {
    return value.is_input() && &value.graph() != &outer.graph();
  }

  void read_inputs(const Node& node) {
    for (const Value* input : node.inputs()) {
      if (!input || &input->graph() == &node.graph() || lost_.contains(input)) continue;
      for (int at = visible_.at(input->name); at >= 0 && bindings_[at].value != input;
           at = bindings_[at].hidden)
        give_up(*bindings_[at].value);
    }
  }

  void give_up(const Value& value) {
    if (lost_.insert(&value).second) losers_.push_back(&value);
  }

  std::unordered_map<std::string_view, const Value*> kept_;
  std::unordered_map<std::string_view, int> visible_;
  std::vector<Binding> bindings_;
  std::unordered_set<const Value*> lost_;
  Values losers_;
};

void settle(Graph& root) {
  for_each_graph(root, [&](const Graph& graph) {
    if (graph.owner()) give_outputs_own_values(root.edit(graph));
    settle_node_names(root.edit(graph));
  });
  const Values losers = Clashes(root).losers();
  if (losers.empty()) return;
  FreshNames names;
  reserve_value_names(root, names);
  for (const Value* value : losers)
    root.edit(*value).name = names.numbered(value->name.empty() ? "value" : value->name);
}

}  // namespace

FreshNames::FreshNames(const Model& model) {
  reserve_value_names(*model.graph, *this);
  for (const Function& function : model.functions) reserve_value_names(*function.body, *this);
}

std::string FreshNames::numbered(const std::string& stem) {
  int64_t& count = counts_[stem];
  while (true) {
    std::string name = text_of(stem, "_", ++count);
    if (taken_.insert(name).second) return name;
  }
}

void settle_names(Model& model) {
  settle(*model.graph);
  for (Function& function : model.functions) {
    give_outputs_own_values(*function.body);
    settle(*function.body);
  }
}

}  // namespace onnxhone
