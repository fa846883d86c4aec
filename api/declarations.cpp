#include "api/declarations.h"

#include "api/checked_inference.h"
#include "api/port_types.h"
#include "interpreter/disputed_sizes.h"
#include "ir/mentions.h"
#include "ir/traversal.h"

namespace onnxhone::api {
namespace {

bool has_rank(const Type& type) { return type.content ? has_rank(*type.content) : type.shape.has_value(); }

}  // namespace

bool is_given(const Model& model, const Value& value) {
  if (const Node* node = value.producer()) return is_unknown_operator(model, *node);
  const Node* owner = value.graph().owner();
  return value.is_input() && (!owner || is_unknown_operator(model, *owner));
}

bool declaration_says_more(const Value& value) {
  const std::optional<Type>& declared = value.stored.type;
  const Type& inferred = value.type();
  if (!declared || !has_element_type(*declared) || conflict(inferred, *declared)) return false;
  return !has_element_type(inferred) || inferred.kind != declared->kind ||
         (!has_rank(inferred) && has_rank(*declared));
}

void refresh_declarations(Model& model) {
  const std::unordered_set<const Value*> outputs(model.graph->outputs().begin(),
                                                 model.graph->outputs().end());
  for_each_graph(*model.graph, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      if (!value.stored.type || outputs.contains(&value) || is_given(model, value)) return;
      if (declaration_says_more(value) || !has_element_type(value.type())) return;
      Value::Stored& stored = model.graph->edit(value).stored;
      stored.type = inferred_type(value, false);
      // The saved TypeProto would fill the gaps with stale sizes.
      if (!value.shape()) stored.type_proto.clear();
    });
  });
}

void note_disputed_sizes(const Graph& graph, Strings& notes) {
  for_each_node(graph, [&](const Node& node) {
    if (!has_disputed_size(node)) return;
    notes.push_back(text_of("ONNX's full check may refuse the result: runtimes give ", node.output(0).type(),
                            " for ", node, ", but before opset 22 ONNX's inference counts one more window."));
  });
}

void note_lost_training_info(const Model& model, Strings& notes) {
  if (!has_training_info(model)) return;
  notes.emplace_back(
      "The result is for inference: it has no training_info, which relies on the values of the original.");
}

}  // namespace onnxhone::api
