#include "ir/cut.h"

#include <ranges>
#include <unordered_set>

#include "ir/calls.h"
#include "ir/clone.h"
#include "ir/mentions.h"
#include "ir/names.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

using ValueSet = std::unordered_set<const Value*>;

// As a file would give it back: an expression is only a name there.
Type as_written(const Type& type) {
  return map_sizes(type, [](const Dim& size) {
    if (size.is_constant()) return size;
    return size.is_nameable() ? Dim::symbol(to_text(size)) : Dim::unknown();
  });
}

// Adds the inputs and initializers, and returns the copy of each.
std::map<const Value*, const Value*> copy_sources(const Cut& cut, const Reach& reach, Graph& target) {
  std::map<const Value*, const Value*> copies;
  for (const Value* input : cut.inputs) {
    const Type type = type_at_cut(*input);
    require(input->is_input() || has_element_type(type), "the type of ", quote(input->name),
            " is unknown, so it cannot be an input.");
    Value& copy = target.add_input(input->name, type);
    if (input->is_input() && !input->initializer()) copy.stored = input->stored;
    require(copies.emplace(input, &copy).second, "the input ", quote(input->name), " is given twice.");
  }
  Values inputs = target.inputs();
  for (const Value* weight : reach.weights) {
    const auto given = cut.constants.find(weight);
    const bool is_given = given != cut.constants.end();
    Value& copy = target.add_initializer(weight->name, is_given ? given->second : *weight->initializer());
    copies.emplace(weight, &copy);
    if (is_given) continue;
    copy.fact = weight->fact;
    copy.stored = weight->stored;
    if (weight->is_input()) inputs.push_back(&copy);
  }
  target.set_inputs(std::move(inputs));
  return copies;
}

void copy_part(const Cut& cut, const Reach& reach, Graph& target) {
  const std::map<const Value*, const Value*> sources = copy_sources(cut, reach, target);
  Cloner cloner;
  for (const auto& [value, copy] : sources) cloner.bind(*value, copy);
  for (const Node* node : reach.nodes) {
    target.insert(cloner.clone(*node, target), target.sink());
    // A node may be needed for one result while the cut gives another.
    for (const Value* result : node->outputs()) {
      if (const auto source = sources.find(result); source != sources.end())
        cloner.bind(*result, source->second);
    }
  }
  for (const Value* output : cut.outputs) {
    Value& copy = target.edit(*cloner.copy_of(output));
    if (!copy.is_input()) copy.stored.type = type_at_cut(*output);
    target.add_output(copy);
  }
}

}  // namespace

Reach reach_of(const Graph& graph, const Cut& cut) {
  const ValueSet inputs(cut.inputs.begin(), cut.inputs.end());
  ValueSet read(cut.outputs.begin(), cut.outputs.end());
  const auto is_wanted = [&](const Value* value) {
    return read.contains(value) && !inputs.contains(value) && !cut.constants.contains(value);
  };
  Reach reach;
  for (const Node& node : graph.nodes() | std::views::reverse) {
    if (std::ranges::none_of(node.outputs(), is_wanted)) continue;
    reach.nodes.push_back(&node);
    read.insert(node.inputs().begin(), node.inputs().end());
    for (const Value* captured : captures(node)) read.insert(captured);
  }
  std::ranges::reverse(reach.nodes);
  for (const Value* input : cut.inputs) {
    if (read.contains(input)) reach.inputs.push_back(input);
  }
  for_each_value(graph, [&](const Value& value) {
    if (inputs.contains(&value) || !(read.contains(&value) || value.stored.is_pinned)) return;
    if (value.initializer() || cut.constants.contains(&value)) {
      reach.weights.push_back(&value);
    } else if (value.is_input() && read.contains(&value)) {
      reach.missing.push_back(&value);
    }
  });
  return reach;
}

bool is_complete(const Type& type) {
  return has_element_type(type) && (type.kind != Type::Kind::tensor || type.shape);
}

Type type_at_cut(const Value& value) {
  Type stored = value.stored.type.value_or(Type{});
  const bool is_declared = value.is_input() || (value.is_output() && !conflict(stored, value.type()));
  if (is_declared && is_complete(stored)) return stored;
  return is_complete(value.type()) || !has_element_type(stored) ? as_written(value.type()) : stored;
}

Model cut_out(const Model& model, const Cut& cut) {
  const Graph& graph = *model.graph;
  const Reach reach = reach_of(graph, cut);
  Strings missing;
  for (const Value* input : reach.missing) missing.push_back(quote(input->name));
  require(missing.empty(), "the outputs also depend on ", join(missing, ", "), ".");

  Model part = clone(model);
  part.graph = std::make_unique<Graph>(std::make_shared<Opsets>(graph.opsets().imports()));
  part.graph->name = graph.name;
  part.graph->extras = graph.extras;
  copy_part(cut, reach, *part.graph);
  drop_uncalled_functions(part);
  settle_names(part);
  drop_stale_mentions(part);
  return part;
}

}  // namespace onnxhone
