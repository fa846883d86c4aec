#include "ir/clone.h"

#include <utility>

#include "ir/convert.h"
#include "ir/mapped_file.h"

namespace onnxhone {
namespace {

using Weights = Cloner::Weights;

Tensor kept(const Tensor& tensor, Weights weights) {
  if (weights == Weights::shared || !is_mapped(tensor)) return tensor;
  Tensor copy = copy_of(tensor);
  release_pages(tensor);
  return copy;
}

Attribute kept(Attribute attribute, Weights weights) {
  if (auto* tensor = std::get_if<Tensor>(&attribute.content)) *tensor = kept(*tensor, weights);
  if (auto* list = std::get_if<std::vector<Tensor>>(&attribute.content)) {
    for (Tensor& tensor : *list) tensor = kept(tensor, weights);
  }
  return attribute;
}

void copy_annotations(const Value& original, Value& copy, Weights weights) {
  copy.fact = original.fact;
  if (weights == Weights::out_of_files && original.constant())
    copy.fact.constant = copy.initializer() ? *copy.initializer() : kept(*original.constant(), weights);
  copy.stored = original.stored;
}

std::unique_ptr<Graph> empty_graph_like(const Graph& graph) {
  return std::make_unique<Graph>(std::make_shared<Opsets>(graph.opsets().imports()));
}

Function clone(const Function& function, Weights weights) {
  Function copy{function.domain, function.name, function.overload, function.attribute_names};
  for (const Attribute& attribute : function.defaults) copy.defaults.push_back(kept(attribute, weights));
  copy.extras = function.extras;
  copy.body = empty_graph_like(*function.body);
  Cloner cloner(weights);
  cloner.clone(*function.body, *copy.body);
  Node& holder = copy.body->create(copy.body->sink().schema(), {});
  for (const Attribute& attribute : copy.defaults) cloner.clone(attribute, function.default_bodies, holder);
  copy.default_bodies = &holder;
  return copy;
}

}  // namespace

const Value* Cloner::copy_of(const Value* original) const {
  const auto found = copies_.find(original);
  return found == copies_.end() ? original : found->second;
}

Node& Cloner::clone(const Node& node, Graph& target) {
  Values inputs;
  for (const Value* input : node.inputs()) inputs.push_back(copy_of(input));
  Node& copy = target.create(target.opsets().schema(node.schema().domain, node.op_type()), std::move(inputs));
  copy.name = node.name;
  copy.overload = node.overload;
  copy.extras = node.extras;
  for (const Attribute& attribute : node.attributes) {
    const auto* reference = std::get_if<Attribute::Reference>(&attribute.content);
    if (!reference || !caller_) {
      clone(attribute, &node, copy);
      continue;
    }
    const Attribute* given = caller_->attribute(reference->name);
    const Attribute* bound = given ? given : find_attribute(function_->defaults, reference->name);
    if (!bound) continue;
    Attribute renamed = *bound;
    renamed.name = attribute.name;
    Cloner().clone(std::move(renamed), given ? caller_ : function_->default_bodies, copy);
  }
  for (const Value* output : node.outputs()) {
    Value& result = copy.add_output(output->name);
    copy_annotations(*output, result, weights_);
    bind(*output, &result);
  }
  return copy;
}

void Cloner::clone(Attribute attribute, const Node* holder, Node& target) {
  if (auto* bodies = std::get_if<Attribute::Bodies>(&attribute.content)) {
    const int first = std::exchange(bodies->first, static_cast<int>(target.bodies().size()));
    for (int i = 0; i < bodies->count; ++i) clone(*holder->bodies().at(first + i), target.add_body());
  }
  target.attributes.push_back(kept(std::move(attribute), weights_));
}

void Cloner::clone(const Graph& graph, Graph& target) {
  target.name = graph.name;
  target.extras = graph.extras;
  for (const Value* input : graph.required_inputs()) {
    if (!input->is_input()) continue;
    Value& copy = target.add_input(input->name, {});
    copy_annotations(*input, copy, weights_);
    bind(*input, &copy);
  }
  clone_contents(graph, target);

  // Inputs with and without an initializer alternate in any order.
  Values inputs;
  for (const Value* input : graph.inputs()) {
    if (input->is_input()) inputs.push_back(copy_of(input));
  }
  target.set_inputs(std::move(inputs));
  for (const Value* output : graph.outputs()) {
    require(copy_of(output), "the output ", quote(output->name), " is an input that the caller leaves out");
    target.add_output(*copy_of(output));
  }
}

void Cloner::clone_contents(const Graph& graph, Graph& target) {
  for (const Value* initializer : graph.initializers()) {
    if (!initializer->initializer()) continue;
    Value& copy = target.add_initializer(initializer->name, kept(*initializer->initializer(), weights_));
    copy_annotations(*initializer, copy, weights_);
    bind(*initializer, &copy);
  }
  for (const Node& node : graph.nodes()) target.insert(clone(node, target), target.sink());
}

Model clone(const Model& model, Weights weights) {
  Model copy{.ir_version = model.ir_version,
             .graph = empty_graph_like(*model.graph),
             .extras = model.extras,
             .files = model.files,
             .had_external_data = model.had_external_data};
  if (weights == Weights::out_of_files) copy.files.clear();
  Cloner(weights).clone(*model.graph, *copy.graph);
  for (const Function& function : model.functions) copy.functions.push_back(clone(function, weights));
  return copy;
}

std::unique_ptr<Graph> instantiate(const Function& function, const Node& caller) {
  const Graph& body = *function.body;
  require(caller.input_count() <= std::ssize(body.inputs()) &&
              caller.output_count() <= std::ssize(body.outputs()),
          "the function has ", body.inputs().size(), " inputs and ", body.outputs().size(),
          " outputs, but the call has ", caller.input_count(), " and ", caller.output_count());
  std::unique_ptr<Graph> graph = empty_graph_like(body);
  graph->name = function.name;
  Cloner cloner(function, caller);
  for (int i = 0; const Value* input : body.inputs()) {
    cloner.bind(*input, caller.has_input(i++) ? &graph->add_input(input->name, {}) : nullptr);
  }
  cloner.clone_contents(body, *graph);
  for (const Value* output : std::span(body.outputs()).first(caller.output_count())) {
    require(cloner.copy_of(output), "the output ", quote(output->name),
            " is an input that the call leaves out");
    graph->add_output(*cloner.copy_of(output));
  }
  return graph;
}

}  // namespace onnxhone
