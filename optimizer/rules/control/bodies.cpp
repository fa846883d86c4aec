#include "optimizer/rules/control/bodies.h"

#include "interpreter/semantics.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

void copy_sources(const Graph& body, Graph& target, Cloner& cloner) {
  const auto adopt = [&](const Value& original, Value& copy) {
    copy.fact = original.fact;
    copy.stored = original.stored;
    cloner.bind(original, &copy);
  };
  for (const Value* constant : body.initializers()) {
    if (constant->initializer() && cloner.copy_of(constant) == constant)
      adopt(*constant, target.add_initializer(constant->name, *constant->initializer()));
  }
  Values inputs;
  for (const Value* input : body.inputs()) {
    if (!input->is_input()) continue;
    if (cloner.copy_of(input) == input) adopt(*input, target.add_input(input->name, {}));
    const Value* copy = cloner.copy_of(input);
    if (copy && &copy->graph() == &target) inputs.push_back(copy);
  }
  target.set_inputs(std::move(inputs));
}

// A body can give an outer value only through a node of its own.
void add_output(Graph& target, const Value& original, const Value& copy) {
  if (&copy.graph() == &target) return target.add_output(copy);
  const Type::Kind kind = copy.type().kind;
  const int needed_opset = kind == Type::Kind::tensor ? 1 : kind == Type::Kind::sequence ? 14 : 16;
  require(target.opsets().version() >= needed_opset, "Identity may not take ", copy.type(), " at this opset");
  Value& bridge = target.append(target.opsets().schema(Op::Identity), {&copy}).add_output(original.name);
  bridge.stored = {.type = original.stored.type, .type_proto = original.stored.type_proto};
  target.add_output(bridge);
}

}  // namespace

const Value& origin_of(const Value& value) {
  const Value* origin = &value;
  while (const Node* identity = origin->producer_if(Op::Identity)) origin = &identity->input(0);
  return *origin;
}

Dim sole_element(const Value& value) {
  const std::optional<Dims> elements = elements_of(value.fact);
  return elements && elements->size() == 1 ? elements->front() : Dim::unknown();
}

NeededValues::NeededValues(const Model& model, const Graph& body) : body_(body) {
  Values pending;
  for (const Node& node : body.nodes()) {
    if (may_have_effects(model, node)) add(node, pending);
  }
  add_all(std::move(pending));
}

void NeededValues::add(const Value& value) { add_all({&value}); }

void NeededValues::add(const Node& node, Values& pending) {
  if (!nodes_.insert(&node).second) return;
  for (const Values& reads : {node.inputs(), captures(node)})
    pending.insert(pending.end(), reads.begin(), reads.end());
}

void NeededValues::add_all(Values pending) {
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (value && &value->graph() == &body_ && values_.insert(value).second && value->producer())
      add(*value->producer(), pending);
  }
}

void add_body(Node& node, std::string name, const Model& model, const Graph& body, const Values& outputs,
              Cloner cloner) {
  node.attributes.push_back({std::move(name), Attribute::Bodies{static_cast<int>(node.bodies().size())}});
  Graph& target = node.add_body();
  target.name = body.name;
  target.extras = body.extras;
  copy_sources(body, target, cloner);

  NeededValues needed(model, body);
  for (const Value* output : outputs) needed.add(*output);
  const auto is_bound = [&](const Value* value) { return cloner.copy_of(value) != value; };
  for (const Node& inner : body.nodes()) {
    if (needed.contains(inner) && std::ranges::none_of(inner.outputs(), is_bound))
      target.insert(cloner.clone(inner, target), target.sink());
  }
  for (const Value* output : outputs) add_output(target, *output, *cloner.copy_of(output));
}

}  // namespace onnxhone
