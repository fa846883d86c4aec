#include "verify/stand_ins.h"

#include <set>

#include "interpreter/semantics.h"
#include "ir/clone.h"
#include "ir/traversal.h"
#include "kernels/registry.h"
#include "verify/operator_kinds.h"
#include "verify/type_guess.h"

namespace onnxhone {
namespace {

constexpr std::string_view probe_attribute = "onnxhone.probe";
// For a model that imports no standard operators.
constexpr int fallback_opset = 21;

using Nodes = std::vector<const Node*>;

Nodes nodes_where(const Model& model, FunctionRef<bool(const Node&)> test) {
  Nodes nodes;
  for_each_node(*model.graph, [&](const Node& node) {
    if (test(node)) nodes.push_back(&node);
  });
  return nodes;
}

Node& add_identity(Model& model, const Value& input, const Node& successor, std::string name) {
  Graph& graph = model.graph->edit(successor.graph());
  Node& identity = graph.create(graph.opsets().schema(Op::Identity), {&input});
  identity.add_output(std::move(name));
  graph.insert(identity, successor);
  return identity;
}

// Makes the readers of `result` read `source`, under the same name.
const Value& redirect(Model& model, const Value& result, const Value& source) {
  const Node* identity = &add_identity(model, source, *result.producer(), result.name);
  const Value& copy = identity->output();
  model.graph->edit(copy).stored = result.stored;
  model.graph->edit(result.graph()).replace_uses(result, copy);
  return copy;
}

bool shares_opsets(const Model& model, const Function& function) {
  return std::ranges::all_of(function.body->opsets().imports(), [&](const Opsets::Import& import) {
    const int version = model.graph->opsets().version(import.domain);
    return version == 0 || version == import.version;
  });
}

void inline_call(Model& model, const Node& call) {
  const Expansion body = expand(model, call, {});
  Graph& graph = model.graph->edit(call.graph());
  for (const Opsets::Import& import : body->opsets().imports()) graph.opsets().add_import(import);
  Cloner cloner;
  for (size_t next = 0; const Value* input : call.inputs()) {
    if (input) cloner.bind(*body->inputs()[next++], input);
  }
  for (const Node& node : body->nodes()) graph.insert(cloner.clone(node, graph), call);
  for (int i = 0; i < call.output_count(); ++i) {
    if (call.has_output(i)) redirect(model, call.output(i), *cloner.copy_of(body->outputs()[i]));
  }
  graph.erase(call);
}

// A function cannot read the inputs of the main graph, and an optimizer may have inlined it in one model.
Model with_unknown_nodes_inlined(const Model& source) {
  Model model = clone(source);
  const auto hides_unknown_node = [&](const Node& node) {
    const Function* function = model.function_for(node);
    return function && node.bodies().empty() && may_have_effects(model, node) &&
           shares_opsets(model, *function) && !expands_too_far(model, node);
  };
  for (Nodes calls; !(calls = nodes_where(model, hides_unknown_node)).empty();) {
    for (const Node* call : calls) inline_call(model, *call);
  }
  return model;
}

// We cannot tell whether two bodies that we cannot run are the same.
Nodes unknown_nodes(const Model& model) {
  return nodes_where(model, [&](const Node& node) {
    return !model.function_for(node) && !find_operator(node.schema()) && node.bodies().empty();
  });
}

// An operand that only one of them computes is left to its probe.
bool is_same(const Node& a, const Node& b) {
  if (a.op_type() != b.op_type() || a.schema().domain != b.schema().domain || a.opset() != b.opset() ||
      a.overload != b.overload || a.output_count() != b.output_count() ||
      !same_attributes(a.attributes, b.attributes)) {
    return false;
  }
  for (int i = 0; i < std::max(a.input_count(), b.input_count()); ++i) {
    if (a.has_input(i) != b.has_input(i)) return false;
    if (!a.has_input(i)) continue;
    const Tensor ours = literal_of(a.input(i));
    const Tensor theirs = literal_of(b.input(i));
    if (ours && theirs && !identical(ours, theirs)) return false;
  }
  return true;
}

struct Pairing {
  // For each of the original's nodes, the candidate's or null.
  Nodes partners;
  // Whether order alone chose among several.
  bool is_doubtful = false;
};

// By the names of their results, then by their own names, then in order.
Pairing pair_nodes(const Nodes& ours, const Nodes& theirs) {
  const auto key_of = [](const Node& node, int round) {
    if (round == 0) return node.outputs().empty() ? "" : node.output().name;
    return round == 1 ? node.name : node.op_type();
  };
  Pairing pairing{Nodes(ours.size())};
  std::set<const Node*> taken;
  for (int round = 0; round < 3; ++round) {
    std::map<std::string, std::list<const Node*>> free;
    for (const Node* node : theirs) {
      if (!taken.contains(node) && !key_of(*node, round).empty()) free[key_of(*node, round)].push_back(node);
    }
    for (size_t i = 0; i < ours.size(); ++i) {
      if (pairing.partners[i]) continue;
      std::list<const Node*>& offers = free[key_of(*ours[i], round)];
      const auto fits = [&](const Node* offer) { return is_same(*ours[i], *offer); };
      const auto found = std::ranges::find_if(offers, fits);
      if (found == offers.end()) continue;
      taken.insert(pairing.partners[i] = *found);
      const auto rest = offers.erase(found);
      pairing.is_doubtful = pairing.is_doubtful || (round == 2 && std::any_of(rest, offers.end(), fits));
    }
  }
  return pairing;
}

class Replacer {
 public:
  explicit Replacer(StandIns& models) : models_(models) {
    for (const Model* model : {&models.original, &models.candidate})
      for_each_value(*model->graph, [&](const Value& value) { labels_.insert(value.name); });
  }

  void replace(const Node& ours, const Node& theirs) {
    for (int i = 0; i < ours.input_count(); ++i) {
      if (!ours.has_input(i) || (literal_of(ours.input(i)) && literal_of(theirs.input(i)))) continue;
      const std::string label = unique(text_of("input ", i, " of ", ours));
      add_probe(models_.original, ours, i, label);
      add_probe(models_.candidate, theirs, i, label);
    }
    for (int i = 0; i < ours.output_count(); ++i) {
      if (ours.output(i).is_used() || theirs.output(i).is_used()) make_up(ours.output(i), theirs.output(i));
    }
    models_.original.graph->edit(ours.graph()).erase(ours);
    models_.candidate.graph->edit(theirs.graph()).erase(theirs);
  }

  // Returns whether any type is a guess.
  bool settle_types() {
    const bool guessed = guess_types(models_.original, results_);
    for (size_t i = 0; i < results_.size(); ++i) {
      partner_inputs_[i]->stored.type = results_[i].input->stored.type;
    }
    return guessed;
  }

 private:
  std::string unique(const std::string& label) {
    std::string chosen = label;
    while (!labels_.insert(chosen).second) chosen = text_of(label, " (", ++repeats_[label] + 1, ")");
    return chosen;
  }

  static void add_probe(Model& model, const Node& node, int input, const std::string& label) {
    add_identity(model, node.input(input), node, label)
        .attributes.push_back({std::string(probe_attribute), label});
  }

  void make_up(const Value& ours, const Value& theirs) {
    const std::string& name = models_.made_up.emplace_back(unique("made-up " + ours.name));
    Type type = ours.stored.type.value_or(Type{});
    if (!type.shape && theirs.stored.type && (theirs.stored.type->shape || type.kind == Type::Kind::unknown))
      type = *theirs.stored.type;
    Value& input = models_.original.graph->add_input(name, type);
    results_.push_back({&input, &redirect(models_.original, ours, input), ours.producer()->inputs()});
    partner_inputs_.push_back(&models_.candidate.graph->add_input(name, type));
    redirect(models_.candidate, theirs, *partner_inputs_.back());
  }

  StandIns& models_;
  std::set<std::string> labels_;
  std::map<std::string, int> repeats_;
  std::vector<MadeUpResult> results_;
  std::vector<Value*> partner_inputs_;
};

bool can_run_identity(const Model& model) {
  model.graph->opsets().add_import({"", fallback_opset});
  return find_operator(model.graph->opsets().schema(Op::Identity)) != nullptr;
}

}  // namespace

std::optional<StandIns> add_stand_ins(const Model& original, const Model& candidate) {
  if (unsupported_nodes(original).empty() || unsupported_nodes(candidate).empty()) return std::nullopt;
  StandIns models{with_unknown_nodes_inlined(original), with_unknown_nodes_inlined(candidate)};
  if (!can_run_identity(models.original) || !can_run_identity(models.candidate)) return std::nullopt;
  const Nodes ours = unknown_nodes(models.original);
  const Pairing pairing = pair_nodes(ours, unknown_nodes(models.candidate));

  Replacer replacer(models);
  std::set<std::string> operators;
  for (size_t i = 0; i < ours.size(); ++i) {
    if (!pairing.partners[i]) continue;
    operators.insert(operator_label(*ours[i]));
    replacer.replace(*ours[i], *pairing.partners[i]);
  }
  if (operators.empty()) return std::nullopt;
  models.notes.push_back(text_of(
      "The check is partial: onnxhone cannot run ", join(Strings(operators.begin(), operators.end()), ", "),
      ". It compares what flows into such a node, and gives both models the same made-up results."));
  if (replacer.settle_types())
    models.notes.emplace_back(
        "The types of made-up results are guesses where value_info does not give them.");
  if (pairing.is_doubtful)
    models.notes.emplace_back("Such nodes that are alike and have other names were paired in their order.");
  return models;
}

const std::string* probe_label(const Node& node) {
  const Attribute* label = node.is(Op::Identity) ? find_attribute(node.attributes, probe_attribute) : nullptr;
  return label ? std::get_if<std::string>(&label->content) : nullptr;
}

}  // namespace onnxhone
