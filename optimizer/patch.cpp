#include "optimizer/patch.h"

#include "interpreter/disputed_sizes.h"
#include "interpreter/semantics.h"
#include "ir/clone.h"
#include "ir/convert.h"
#include "ir/signature.h"
#include "ir/traversal.h"
#include "optimizer/workspace.h"

namespace onnxhone {
namespace {

Values without_trailing_gaps(Values inputs) {
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  return inputs;
}

}  // namespace

Patch::Patch(Workspace& workspace, const Node& root)
    : workspace_(workspace), root_(root), graph_(workspace.model.graph->edit(root.graph())) {}

Patch::~Patch() {
  for (const Staged& staged : staged_) {
    if (!staged.node->is_attached()) graph_.discard(*staged.node);
  }
  for (const Values* constants : {&new_constants_, &inlined_constants_}) {
    for (const Value* constant : *constants) {
      if (!constant->is_used()) graph_.release(*constant);
    }
  }
}

const Model& Patch::model() const { return workspace_.model; }

bool Patch::may_fold(const Node& node) const {
  if (has_disputed_constant(node)) return false;
  // Runtimes know a quantized weight by its DequantizeLinear, of any domain, and the file would grow
  // fourfold. A rule that wants it folded all the same is rooted at it, and stages a copy.
  const bool is_wanted = root_.is(Op::DequantizeLinear) && !node.is_attached();
  return (node.op_type() != "DequantizeLinear" || is_wanted) && is_deterministic(model(), node);
}

Graph& Patch::home_of_constants() const {
  // An initializer of a subgraph would have to be one of its inputs there.
  return model().lists_constants_as_inputs() ? *workspace_.model.graph : graph_;
}

const Value& Patch::constant(Tensor tensor) {
  return *new_constants_.emplace_back(&home_of_constants().add_initializer(unnamed, std::move(tensor)));
}

const Value& Patch::scalar(double value, ElementType type) {
  return constant(converted(Tensor::scalar(value), type));
}

const Node& Patch::add_node(Op op, Operands inputs, Attributes parameters, int output_count) {
  require(has(op), "opset ", opset(), " has no ", name_of(op));
  Node& node = graph_.create(schema(op), without_trailing_gaps(std::move(inputs.values)));
  staged_.push_back({&node, false});
  for (int i = 0; i < output_count; ++i) node.add_output(unnamed);
  for (Attribute& parameter : parameters) set_parameter(node, std::move(parameter));
  return stage(node);
}

const Node& Patch::copy(const Node& node, Operands inputs, Attributes changes,
                        std::initializer_list<std::string_view> dropped) {
  Node& copy = graph_.create(node.schema(), without_trailing_gaps(std::move(inputs.values)));
  staged_.push_back({&copy, false});
  copy.name = node.name;
  copy.overload = node.overload;
  copy.extras = node.extras;
  for (const Attribute& attribute : node.attributes) {
    if (std::ranges::count(dropped, attribute.name) == 0) Cloner().clone(attribute, &node, copy);
  }
  for (int i = 0; i < node.output_count(); ++i) copy.add_output(node.has_output(i) ? unnamed : "");
  for (Attribute& change : changes) set_parameter(copy, std::move(change));
  return stage(copy);
}

const Node& Patch::copy(const Node& node, int index, const Value& input, Attributes changes) {
  Values inputs = node.inputs();
  inputs.resize(std::max(node.input_count(), index + 1));
  inputs[index] = &input;
  return copy(node, std::move(inputs), std::move(changes));
}

void Patch::set_parameter(Node& node, Attribute parameter) {
  if (const std::optional<int> index = node.schema().input_named(parameter.name)) {
    while (node.input_count() <= *index) node.add_input(nullptr);
    return node.set_input(*index, &constant(to_tensor(parameter)));
  }
  require(std::ranges::count(node.schema().attributes, parameter.name, &Schema::AttributeFormal::name) > 0,
          node.op_type(), " has no ", parameter.name, " at opset ", opset());
  std::erase_if(node.attributes,
                [&](const Attribute& attribute) { return attribute.name == parameter.name; });
  node.attributes.push_back(std::move(parameter));
}

// `node` is the last of `staged_`.
const Node& Patch::stage(Node& node) {
  check_signature(node);
  std::vector<Fact> facts = workspace_.inference.facts_of(node);
  for (int i = 0; i < node.output_count(); ++i) graph_.edit(node.output(i)).fact = std::move(facts[i]);
  const auto will_be_constant = [&](const Value* input) {
    if (!input || input->constant()) return true;
    if (!input->producer() || input->producer()->is_attached()) return false;
    // From the back, since a patch may be large, and a node mostly reads what was staged last.
    const auto source = std::ranges::find(staged_.rbegin(), staged_.rend(), input->producer(), &Staged::node);
    return source != staged_.rend() && source->folds;
  };
  staged_.back().folds = std::ranges::all_of(node.inputs(), will_be_constant) && may_fold(node) &&
                         std::ranges::all_of(captures(node), will_be_constant);
  return node;
}

void Patch::hoist_initializer(const Value* value, const Graph& body, Cloner& cloner) {
  if (!value || !value->initializer() || &value->graph() != &body || cloner.copy_of(value) != value) return;
  Value& moved = home_of_constants().add_initializer(value->name, *value->initializer());
  moved.stored = value->stored;
  cloner.bind(*value, inlined_constants_.emplace_back(&moved));
}

void Patch::hoist(const Node& inner, Cloner& cloner) {
  for (const Values& reads : {inner.inputs(), captures(inner)}) {
    for (const Value* value : reads) hoist_initializer(value, inner.graph(), cloner);
  }
  staged_.push_back({&cloner.clone(inner, graph_), false});
  workspace_.inference.infer(*staged_.back().node);
}

Values Patch::inline_graph(const Graph& graph, const Values& inputs) {
  Cloner cloner;
  const Values formals = graph.required_inputs();
  require(formals.size() == inputs.size(), "the graph takes ", formals.size(), " inputs, not ",
          inputs.size());
  for (size_t i = 0; i < formals.size(); ++i) cloner.bind(*formals[i], inputs[i]);
  for (const Node& node : graph.nodes()) hoist(node, cloner);
  Values outputs;
  for (const Value* output : graph.outputs()) {
    hoist_initializer(output, graph, cloner);
    outputs.push_back(cloner.copy_of(output));
    // So that it takes the name of the value that it replaces.
    if (output->producer() && &output->graph() == &graph) graph_.edit(*outputs.back()).name = unnamed;
  }
  return outputs;
}

const Node& Patch::remake(const Node& node, Values inputs, int output_count, FunctionRef<void(Node&)> fill) {
  Node& remade = graph_.create(node.schema(), std::move(inputs));
  staged_.push_back({&remade, false});
  remade.name = node.name;
  remade.extras = node.extras;
  for (int i = 0; i < output_count; ++i) remade.add_output(unnamed);
  fill(remade);
  stage(remade);
  // Whether it folds is judged apart, so that the limits on folding do not hold up this patch.
  staged_.back().folds = false;
  return remade;
}

Outcome Patch::replace(const Value& old, const Value& with) {
  replacements_.push_back({&old, &with});
  return matched;
}

Outcome Patch::replace(const Node& old, const Value& with) {
  absorb(old);
  return replace(old.output(), with);
}

Outcome Patch::replace(const Node& old, const Values& with) {
  for (const Value* output : old.outputs()) {
    if (output->is_used()) replace(*output, *with.at(output->index()));
  }
  return remove(old);
}

Outcome Patch::remove(const Node& node) {
  removed_.push_back(&node);
  absorb(node);
  return matched;
}

std::any& Patch::memo_slot(const std::type_info& type) { return workspace_.memos[type]; }

}  // namespace onnxhone
