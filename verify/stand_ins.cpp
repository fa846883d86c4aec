#include "verify/stand_ins.h"

#include <set>

#include "interpreter/semantics.h"
#include "ir/clone.h"
#include "ir/traversal.h"
#include "kernels/registry.h"
#include "verify/nodes.h"
#include "verify/type_guess.h"
#include "verify/unknown_pairs.h"

namespace onnxhone {
namespace {

constexpr std::string_view probe_attribute = "onnxhone.probe";
// For a model that imports no standard operators.
constexpr int fallback_opset = 21;

// Records that `node` is part of what stands for `replaced`.
void insert_for(StandIn& side, Node& node, const Node& replaced) {
  side.model.graph->edit(replaced.graph()).insert(node, replaced);
  if (!replaced.graph().owner()) side.depths[&node] = side.depths.at(&replaced);
}

Node& add_identity(StandIn& side, const Value& input, const Node& replaced, std::string name) {
  Graph& graph = side.model.graph->edit(replaced.graph());
  Node& identity = graph.create(graph.opsets().schema(Op::Identity), {&input});
  identity.add_output(std::move(name));
  insert_for(side, identity, replaced);
  return identity;
}

// Makes the readers of `result` read `source`, under the same name.
const Value& redirect(StandIn& side, const Value& result, const Value& source) {
  const Node* identity = &add_identity(side, source, *result.producer(), result.name);
  const Value& copy = identity->output();
  side.model.graph->edit(copy).stored = result.stored;
  side.model.graph->edit(result.graph()).replace_uses(result, copy);
  return copy;
}

// Gives out names that no value of the main graphs has.
class Labels {
 public:
  void reserve(const Model& model) {
    for_each_value(*model.graph, [&](const Value& value) { taken_.insert(value.name); });
  }

  std::string unique(const std::string& label) {
    std::string chosen = label;
    while (!taken_.insert(chosen).second) chosen = text_of(label, " (", ++repeats_[label] + 1, ")");
    return chosen;
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
};

bool shares_opsets(const Model& model, const Function& function) {
  return std::ranges::all_of(function.body->opsets().imports(), [&](const Opsets::Import& import) {
    const int version = model.graph->opsets().version(import.domain);
    return version == 0 || version == import.version;
  });
}

void inline_call(StandIn& side, const Node& call, Labels& labels) {
  Model& model = side.model;
  const Expansion body = expand(model, call, {});
  Graph& graph = model.graph->edit(call.graph());
  for (const Opsets::Import& import : body->opsets().imports()) graph.opsets().add_import(import);
  Cloner cloner;
  for (size_t next = 0; const Value* input : call.inputs()) {
    if (input) cloner.bind(*body->inputs()[next++], input);
  }
  for (const Node& node : body->nodes()) {
    Node& copy = cloner.clone(node, graph);
    // Reports know values by their names.
    for (const Value* result : copy.outputs()) {
      if (!result->name.empty()) graph.edit(*result).name = labels.unique(result->name);
    }
    insert_for(side, copy, call);
  }
  for (int i = 0; i < call.output_count(); ++i) {
    if (call.has_output(i)) redirect(side, call.output(i), *cloner.copy_of(body->outputs()[i]));
  }
  graph.erase(call);
}

// A function cannot read the inputs of the main graph, and an optimizer may have inlined it in one model.
StandIn with_unknown_nodes_inlined(const Model& source) {
  StandIn side{&source, clone(source)};
  const Model& model = side.model;
  for (int64_t depth = 0; const Node& node : model.graph->nodes()) side.depths[&node] = depth++;
  Labels labels;
  labels.reserve(model);
  const auto hides_unknown_node = [&](const Node& node) {
    const Function* function = model.function_for(node);
    return function && node.bodies().empty() && may_have_effects(model, node) &&
           shares_opsets(model, *function) && !expands_too_far(model, node);
  };
  for (std::vector<const Node*> calls; !(calls = nodes_where(model, hides_unknown_node)).empty();) {
    for (const Node* call : calls) inline_call(side, *call, labels);
  }
  return side;
}

class Replacer {
 public:
  explicit Replacer(StandIns& models) : models_(models) {
    labels_.reserve(models.original.model);
    labels_.reserve(models.candidate.model);
  }

  void replace(const Node& ours, const Node& theirs) {
    for (int i = 0; i < ours.input_count(); ++i) {
      if (!ours.has_input(i) || (literal_of(ours.input(i)) && literal_of(theirs.input(i)))) continue;
      const std::string label = labels_.unique(text_of("input ", i, " of ", ours));
      models_.probes[label] = {add_probe(models_.original, ours, i, label),
                               add_probe(models_.candidate, theirs, i, label)};
    }
    for (int i = 0; i < ours.output_count(); ++i) {
      if (ours.output(i).is_used() || theirs.output(i).is_used()) make_up(ours.output(i), theirs.output(i));
    }
    models_.original.model.graph->edit(ours.graph()).erase(ours);
    models_.candidate.model.graph->edit(theirs.graph()).erase(theirs);
  }

  // Returns whether any type is a guess.
  bool settle_types() {
    const bool guessed = guess_types(models_.original.model, results_);
    for (size_t i = 0; i < results_.size(); ++i) {
      partner_inputs_[i]->stored.type = results_[i].input->stored.type;
    }
    return guessed;
  }

 private:
  // Returns the depth of the node, or of the one whose subgraph holds it.
  static int64_t add_probe(StandIn& side, const Node& node, int input, const std::string& label) {
    add_identity(side, node.input(input), node, label)
        .attributes.push_back({std::string(probe_attribute), label});
    return side.depths.at(ancestor_in(*side.model.graph, node));
  }

  void make_up(const Value& ours, const Value& theirs) {
    const std::string& name = models_.made_up.emplace_back(labels_.unique("made-up " + ours.name));
    Type type = ours.stored.type.value_or(Type{});
    if (!type.shape && theirs.stored.type && (theirs.stored.type->shape || type.kind == Type::Kind::unknown))
      type = *theirs.stored.type;
    Value& input = models_.original.model.graph->add_input(name, type);
    results_.push_back({&input, &redirect(models_.original, ours, input), ours.producer()->inputs()});
    partner_inputs_.push_back(&models_.candidate.model.graph->add_input(name, type));
    redirect(models_.candidate, theirs, *partner_inputs_.back());
  }

  StandIns& models_;
  Labels labels_;
  std::vector<MadeUpResult> results_;
  std::vector<Value*> partner_inputs_;
};

bool can_run_identity(const Model& model) {
  model.graph->opsets().add_import({"", fallback_opset});
  return find_operator(model.graph->opsets().schema(Op::Identity)) != nullptr;
}

}  // namespace

std::optional<StandIns> add_stand_ins(const Model& original, const Model& candidate,
                                      const Interface& interface) {
  if (unsupported_nodes(original).empty() || unsupported_nodes(candidate).empty()) return std::nullopt;
  StandIns models{with_unknown_nodes_inlined(original), with_unknown_nodes_inlined(candidate)};
  if (!can_run_identity(models.original.model) || !can_run_identity(models.candidate.model))
    return std::nullopt;
  const UnknownPairs pairs = pair_unknown_nodes(models.original.model, models.candidate.model, interface);
  models.is_guess = pairs.is_guess;

  Replacer replacer(models);
  std::set<std::string> operators;
  for (const auto& [ours, theirs] : pairs.nodes) {
    operators.insert(operator_label(*ours));
    replacer.replace(*ours, *theirs);
  }
  if (operators.empty()) return std::nullopt;
  models.notes.push_back(text_of(
      "The check is partial: onnxhone cannot run ", join(Strings(operators.begin(), operators.end()), ", "),
      ". It compares what flows into such a node, and gives both models the same made-up results."));
  if (replacer.settle_types())
    models.notes.emplace_back(
        "The types of made-up results are guesses where value_info does not give them.");
  if (models.is_guess)
    models.notes.emplace_back("Such nodes that are alike and have other names were paired in their order.");
  return models;
}

const std::string* probe_label(const Node& node) {
  const Attribute* label = node.is(Op::Identity) ? find_attribute(node.attributes, probe_attribute) : nullptr;
  return label ? std::get_if<std::string>(&label->content) : nullptr;
}

}  // namespace onnxhone
