#include "interpreter/annotate.h"

#include "interpreter/disputed_sizes.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

void store_output_type(Value& output) {
  const Type& inferred = output.type();
  std::optional<Type>& declared = output.stored.type;
  if (!has_element_type(inferred)) return;
  if (!declared || !has_element_type(*declared)) {
    declared = inferred;
  } else if (inferred.shape && declared->kind == Type::Kind::tensor &&
             (!declared->shape || conflict(*declared, inferred))) {
    declared->shape = inferred.shape;
  }
}

// Even the rank may differ, as after a Squeeze, so only an output has one.
void store_disputed_type(Value& value) {
  std::optional<Type>& declared = value.stored.type;
  if (value.is_output() && declared && has_element_type(*declared)) return;
  Type type = map_sizes(value.type(), [](const Dim&) { return Dim::unknown(); });
  if (!value.is_output()) type.shape.reset();
  declared = has_element_type(type) ? std::optional(type) : std::nullopt;
  value.stored.type_proto.clear();
}

}  // namespace

void store_inferred_types(Model& model) {
  store_inferred_types(model, [](const Node&) { return false; });
}

void store_inferred_types(Model& model, FunctionRef<bool(const Node&)> is_exempt) {
  const std::unordered_set<const Value*> disputed = disputed_values(*model.graph);
  for_each_graph(*model.graph, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& found) {
      Value& value = model.graph->edit(found);
      if (value.is_input()) return;
      // An output of a graph must have a type.
      if (value.producer() && is_exempt(*value.producer()) && (value.stored.type || !value.is_output()))
        return;
      const bool is_guess = value.producer() && !value.producer()->schema().is_defined() && value.stored.type;
      if (disputed.contains(&value) && !is_guess) return store_disputed_type(value);
      if (value.is_output()) return store_output_type(value);
      // An initializer tells its own type, and a guess at an unknown operator's results is all that we have.
      const bool worth_storing =
          value.producer() ? has_element_type(value.type()) : !value.stored.info_extras.empty();
      if (is_guess) return;
      value.stored.type = worth_storing ? std::optional(value.type()) : std::nullopt;
      if (!value.shape()) value.stored.type_proto.clear();
    });
  });
}

}  // namespace onnxhone
