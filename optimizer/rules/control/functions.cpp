// f(x) -> the body of the local function f, on x
#include "interpreter/semantics.h"
#include "ir/traversal.h"
#include "optimizer/rules/control/family.h"

namespace onnxhone {
namespace {

// Whether the node, which is in a function, would do the same under the model's imports.
bool keeps_its_meaning(const Node& node, const Model& model) {
  const Schema& schema = node.schema();
  Opsets& opsets = model.graph->opsets();
  const int version = opsets.version(schema.domain);
  if (version == 0 || version == schema.opset || model.function_for(node)) return true;
  return schema.is_defined() && opsets.schema(schema.domain, schema.name).since == schema.since;
}

int depth_of(const Graph& graph) { return graph.owner() ? 1 + depth_of(graph.owner()->graph()) : 0; }

// As in encoder/layer/sum, for a `sum` that is two calls deep.
void prefix_names(Graph& body, const std::string& caller) {
  const auto prefix = [&](std::string& name) {
    if (!name.empty()) name = text_of(caller, name.starts_with('/') ? "" : "/", name);
  };
  for_each_node(body, [&](const Node& node) { prefix(body.edit(node).name); });
  for_each_graph(body, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) { prefix(body.edit(value).name); });
  });
}

Outcome inline_function(const Node& call, Patch& patch) {
  const Model& model = patch.model();
  if (!model.function_for(call)) return no_match;
  if (expands_too_far(model, call)) return declined("its nested calls are too many or too deep");
  const Expansion body = expand(model, call, {});

  bool is_portable = true;
  for_each_node(*body,
                [&](const Node& node) { is_portable = is_portable && keeps_its_meaning(node, model); });
  if (!is_portable) return declined("one of its operators has another version at the model's opset");
  int nesting = 0;
  for_each_graph(*body, [&](const Graph& graph) { nesting = std::max(nesting, depth_of(graph)); });
  if (depth_of(call.graph()) + nesting >= max_graph_depth) return declined("graphs would be nested too deep");

  // The model needed these domains all along, so it may import them even if the patch is refused.
  for_each_node(*body, [&](const Node& node) {
    model.graph->opsets().add_import({node.schema().domain, node.opset()});
  });
  prefix_names(*body, call.name.empty() ? call.op_type() : call.name);
  Values inputs = call.inputs();
  std::erase(inputs, nullptr);
  return patch.replace(call, patch.inline_graph(*body, inputs));
}

}  // namespace

Rules function_rules() {
  return {{"inline-function",
           "a call of a local function -> its body",
           {Op::Other},
           inline_function,
           Stage::clean,
           Accuracy::exact}};
}

}  // namespace onnxhone
