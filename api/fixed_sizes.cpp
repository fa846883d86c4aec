#include "api/fixed_sizes.h"

#include "interpreter/disputed_sizes.h"
#include "interpreter/feeds.h"
#include "ir/traversal.h"
#include "verify/size_equations.h"

namespace onnxhone::api {
namespace {

void open_zero_sizes(Graph& root) {
  const auto open = [](const Dim& size) { return size == 0 ? Dim::unknown() : size; };
  for_each_graph(root, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      std::optional<Type>& declared = root.edit(value).stored.type;
      if (declared && !value.constant()) declared = map_sizes(*declared, open);
    });
  });
}

}  // namespace

bool takes_zero_for_open(const Graph& graph, const InputSpec& spec) {
  // The spec has been checked, so no other size can be in conflict.
  const Values fed = inputs_for(graph, spec.feeds);
  for (size_t i = 0; i < fed.size(); ++i) {
    if (conflict(*fed[i]->stored.type, type_of(spec.feeds[i].datum))) return true;
  }
  return std::ranges::any_of(graph.inputs(), [&](const Value* input) {
    const auto shape = spec.shapes.find(input->name);
    return shape != spec.shapes.end() &&
           conflict(*input->stored.type, Type::tensor(ElementType::undefined, to_dims(shape->second)));
  });
}

bool fix_sizes(Model& model, InputSpec& spec) {
  Graph& graph = *model.graph;
  if (takes_zero_for_open(graph, spec)) open_zero_sizes(graph);
  if (spec.sizes.empty() && spec.shapes.empty()) return false;
  const Sizes sizes = asked_sizes(graph, spec);
  const auto fix = [&](const Value& value) {
    std::optional<Type>& declared = graph.edit(value).stored.type;
    if (declared) declared = map_sizes(*declared, [&](const Dim& size) { return bind_sizes(size, sizes); });
  };
  for (const Value* output : graph.outputs()) fix(*output);
  // A name among a body's inputs and outputs may stand for another size in each trip.
  for_each_node(graph, [&](const Node& node) {
    for (const Value* output : node.outputs()) {
      if (!output->is_output() || !node.schema().is_defined()) fix(*output);
    }
  });
  for (const Value* input : graph.inputs()) {
    if (input->constant()) continue;
    fix(*input);
    Type& declared = *graph.edit(*input).stored.type;
    if (const auto shape = spec.shapes.find(input->name); shape != spec.shapes.end())
      declared.shape = to_dims(shape->second);
    if (const Tensor* fallback = input->initializer()) {
      require(!conflict(declared, type_of(*fallback)), "the input ", quote(input->name),
              " cannot be fixed to ", declared, ", as its initializer is ", *fallback, ".");
    }
  }
  spec.sizes.clear();
  spec.shapes.clear();
  return true;
}

void declare_constant_output_sizes(Model& model) {
  const std::unordered_set<const Value*> disputed = disputed_values(*model.graph);
  for (const Value* output : model.graph->outputs()) {
    if (disputed.contains(output)) continue;
    std::optional<Type>& declared = model.graph->edit(*output).stored.type;
    const Dims* inferred = output->shape();
    if (!inferred || !declared || !declared->shape || declared->shape->size() != inferred->size()) continue;
    for (size_t axis = 0; axis < inferred->size(); ++axis) {
      if ((*inferred)[axis].is_constant()) (*declared->shape)[axis] = (*inferred)[axis];
    }
  }
}

}  // namespace onnxhone::api
