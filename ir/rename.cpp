#include "ir/rename.h"

#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ir/clone.h"
#include "ir/mentions.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

// As in global_in, global_in_1.
std::string numbered(std::string_view stem, int64_t number) {
  return number == 0 ? std::string(stem) : text_of(stem, "_", number);
}

// Before IR version 4 the weights of a body are written as Constant nodes, which need names like any other.
void make_constant_nodes(Graph& body) {
  const Node& first = body.nodes().empty() ? body.sink() : body.nodes().front();
  for (const Value* weight : body.initializers()) {
    if (!weight->initializer() || weight->is_input()) continue;
    const Attribute content{
        .name = "value", .content = *weight->initializer(), .tensor_extras = {weight->stored.tensor_extras}};
    Node& node = body.create(body.opsets().schema(Op::Constant), {}, {content});
    Value& result = node.add_output(weight->name);
    result.fact = weight->fact;
    result.stored = std::exchange(body.edit(*weight).stored, {});
    body.insert(node, first);
    body.replace_uses(*weight, result);
    body.release(*weight);
  }
}

// Finds values by the names that they have when it is made.
class Scopes {
 public:
  explicit Scopes(const Graph& root) {
    for_each_graph(root, [&](const Graph& graph) {
      auto& names = names_[&graph];
      for_each_value(graph, [&](const Value& value) { names.emplace(value.name, &value); });
    });
  }

  // Null if neither the graph nor one around it has the name.
  const Value* find(const Graph& graph, const std::string& name) const {
    const auto& names = names_.at(&graph);
    if (const auto found = names.find(name); found != names.end()) return found->second;
    return graph.owner() ? find(graph.owner()->graph(), name) : nullptr;
  }

 private:
  std::unordered_map<const Graph*, std::unordered_map<std::string, const Value*>> names_;
};

// A value keeps the first name that it is offered, so the order of the offers is their precedence.
//
// No two offers are alike, whatever the operator types: read from its end, a name gives back its parts. Only
// a name that stays can be in the way.
class Renamer {
 public:
  explicit Renamer(Graph& root) : root_(root), scopes_(root) {}

  Renaming run(const RenameOptions& options) && {
    if (options.keep_io) keep_interface();
    // An annotation of a value that is gone must not come to describe another.
    for_each_mention([&](const Value* value, const std::string& name) {
      if (!value) taken_.insert(name);
    });
    for (int64_t i = 0; const Value* input : root_.required_inputs())
      offer(*input, numbered("global_in", i++));
    for (int64_t i = 0; const Value* output : root_.outputs()) offer(*output, numbered("global_out", i++));
    for_each_node(root_, [&](const Node& node) { name_around(node); });
    name_unread_weights();
    return apply();
  }

 private:
  void keep_interface() {
    for (const Value* input : root_.inputs()) {
      if (!input->constant()) offer(*input, input->name);
    }
    for (const Value* output : root_.outputs()) offer(*output, output->name);
  }

  void for_each_mention(FunctionRef<void(const Value* value, std::string& name)> visit) {
    for_each_graph(root_, [&](const Graph& graph) {
      edit_mentions(root_.edit(graph), [&](std::string& name) { visit(scopes_.find(graph, name), name); });
    });
  }

  void offer(const Value& value, const std::string& stem) {
    if (value_names_.contains(&value)) return;
    std::string name = stem;
    for (int64_t suffix = 1; !taken_.insert(name).second; ++suffix) name = numbered(stem, suffix);
    value_names_.emplace(&value, std::move(name));
  }

  void name_around(const Node& node) {
    const std::string& name = node_names_[&node] = text_of(node.op_type(), "_", counts_[node.op_type()]++);
    for (int i = 0; const Value* input : node.inputs()) {
      if (input && input->initializer()) offer(*input, text_of(name, "_param", i++));
    }
    for (int i = 0; i < node.output_count(); ++i) {
      if (node.has_output(i)) offer(node.output(i), text_of(name, "_out", i));
    }
    for (int i = 0; const Graph* body : node.bodies()) {
      for (const Value* input : body->required_inputs()) offer(*input, text_of(name, "_in", i++));
    }
  }

  void name_unread_weights() {
    int64_t count = 0;
    for_each_graph(root_, [&](const Graph& graph) {
      for_each_value(graph, [&](const Value& value) {
        if (!value_names_.contains(&value)) offer(value, text_of("global_param", count++));
      });
    });
  }

  Renaming apply() {
    for_each_mention([&](const Value* value, std::string& name) {
      if (value) name = value_names_.at(value);
    });
    Renaming renaming;
    for_each_graph(root_, [&](const Graph& graph) {
      for (const Node& node : graph.nodes()) {
        renaming.nodes.push_back({node.name, node_names_.at(&node)});
        root_.edit(node).name = node_names_.at(&node);
      }
      for_each_value(graph, [&](const Value& value) {
        renaming.values.push_back({value.name, value_names_.at(&value)});
        set_name(root_.edit(value), value_names_.at(&value));
      });
    });
    return renaming;
  }

  Graph& root_;
  Scopes scopes_;
  std::unordered_map<std::string, int64_t> counts_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<const Node*, std::string> node_names_;
  std::unordered_map<const Value*, std::string> value_names_;
};

// The old name for each new one.
std::unordered_map<std::string, std::string> inverse(const std::vector<Renaming::Entry>& entries) {
  std::unordered_map<std::string, std::string> old_names;
  for (const auto& [old_name, new_name] : entries) {
    if (!old_names.emplace(new_name, old_name).second)
      throw std::logic_error(text_of("the name ", quote(new_name), " was given twice"));
  }
  return old_names;
}

}  // namespace

Renaming rename(Model& model, const RenameOptions& options) {
  require(!has_training_info(model),
          "the model cannot be renamed, as its training_info relies on the names. Export it for inference.");
  Graph& root = *model.graph;
  for_each_graph(root, [&](const Graph& graph) {
    if (graph.owner() && model.lists_constants_as_inputs()) make_constant_nodes(root.edit(graph));
  });
  return Renamer(root).run(options);
}

Model with_old_names(const Model& model, const Renaming& renaming) {
  const auto nodes = inverse(renaming.nodes), values = inverse(renaming.values);
  Model copy = clone(model);
  Graph& root = *copy.graph;
  for_each_graph(root, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) root.edit(node).name = nodes.at(node.name);
    for_each_value(graph, [&](const Value& value) { set_name(root.edit(value), values.at(value.name)); });
  });
  return copy;
}

}  // namespace onnxhone
