#include "api/checked_inference.h"

#include "interpreter/branches.h"
#include "interpreter/least_sizes.h"
#include "interpreter/semantics.h"
#include "ir/traversal.h"
#include "kernels/registry.h"

namespace onnxhone::api {
namespace {

void take_declared_inputs(Graph& graph, const Graph& body, Inference& inference) {
  for (const Value* input : body.required_inputs()) {
    Type type = input->stored.type.value_or(Type{});
    if (type.kind != Type::Kind::tensor) continue;
    inference.name_unknown_sizes(type);
    graph.edit(*input).fact = {.type = std::move(type)};
  }
}

void infer_everywhere(Model& model, Inference& inference) {
  inference.infer_model();
  find_least_sizes(*model.graph, inference);
  infer_skipped_bodies(model, inference);
}

// A sentence with a space before it, or nothing.
std::string inputs_text(const Node& node) {
  Strings inputs;
  for (const Value* input : node.inputs()) {
    if (input) inputs.push_back(text_of(quote(input->name), " ", input->type()));
  }
  return inputs.empty() ? "" : text_of(" It reads ", join(inputs, ", "), ".");
}

// Inference lists its conflicts as text. This asks it again, node by node, to learn where each one is.
class ConflictSearch {
 public:
  ConflictSearch(const Model& model, Inference& inference, Strings& notes)
      : model_(model), inference_(inference), notes_(notes) {}

  // `place` names the nodes that hold the graph.
  void search(const Graph& graph, const std::string& place, bool is_sure_to_run) {
    for (const Node& node : graph.nodes()) {
      const std::string here = text_of(place, node, ": ");
      const size_t earlier = inference_.conflicts().size();
      try {
        inference_.facts_of(node);
      } catch (const Error& error) {
        const std::string message = text_of(here, error.what(), ".", inputs_text(node));
        require(!is_sure_to_run, message);
        notes_.push_back(text_of("A subgraph that may never run has a conflict: ", message,
                                 " A runtime that checks every subgraph may refuse the model."));
        continue;
      }
      if (!model_.function_for(node) && !node.bodies().empty()) {
        for (const Graph* body : node.bodies())
          search(*body, here, is_sure_to_run && body == taken_branch(node));
      } else if (inference_.conflicts().size() > earlier) {
        search(*inferred_expansion(node), here, is_sure_to_run);
      }
    }
  }

 private:
  Expansion inferred_expansion(const Node& call) {
    std::vector<Type> types;
    for (const Value* input : call.inputs()) types.push_back(input ? input->type() : Type{});
    Expansion expansion = expand(model_, call, types);
    const Values formals = expansion->required_inputs();
    for (size_t position = 0; const Value* input : call.inputs()) {
      if (input) expansion->edit(*formals.at(position++)).fact = input->fact;
    }
    for (const Node& node : expansion->nodes()) inference_.infer(node);
    return expansion;
  }

  const Model& model_;
  Inference& inference_;
  Strings& notes_;
};

void check_outputs(const Graph& graph) {
  for (const Value* output : graph.outputs()) {
    const Type declared = output->stored.type.value_or(Type{});
    if (!conflict(declared, output->type())) continue;
    fail("the output ", quote(output->name), " is declared as ", declared, ", but ",
         output->producer() ? to_text(*output->producer()) : "its initializer", " gives ", output->type(),
         ".");
  }
}

}  // namespace

bool is_unknown_operator(const Model& model, const Node& node) {
  return !node.schema().is_defined() && !find_operator(node.schema()) && !model.function_for(node);
}

void infer_skipped_bodies(Model& model, Inference& inference) {
  for_each_node(*model.graph, [&](const Node& node) {
    const Graph* taken = taken_branch(node);
    for (const Graph* body : node.bodies()) {
      if (is_unknown_operator(model, node)) {
        take_declared_inputs(*model.graph, *body, inference);
      } else if (!taken || body == taken) {
        continue;
      }
      for (const Node& inner : body->nodes()) inference.infer(inner);
    }
  });
}

void infer_and_check(Model& model, Strings& notes) {
  Inference inference(model);
  infer_everywhere(model, inference);
  if (!inference.conflicts().empty()) {
    ConflictSearch(model, inference, notes).search(*model.graph, "", true);
    // The search has given the unknown sizes in subgraphs new symbols.
    infer_everywhere(model, inference);
  }
  check_outputs(*model.graph);
}

}  // namespace onnxhone::api
