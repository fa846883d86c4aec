#include "interpreter/annotate.h"

#include "ir/traversal.h"

namespace onnxhone {
namespace {

bool can_be_stored(const Type& type) {
  if (type.kind == Type::Kind::tensor) return type.element != ElementType::undefined;
  return type.content && can_be_stored(*type.content);
}

void store_output_type(Value& output) {
  const Type& inferred = output.type();
  std::optional<Type>& declared = output.stored.type;
  if (!can_be_stored(inferred)) return;
  if (!declared || !can_be_stored(*declared)) {
    declared = inferred;
  } else if (inferred.shape && declared->kind == Type::Kind::tensor &&
             (!declared->shape || conflict(*declared, inferred))) {
    declared->shape = inferred.shape;
  }
}

}  // namespace

void store_inferred_types(Model& model) {
  for_each_graph(*model.graph, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& found) {
      Value& value = model.graph->edit(found);
      if (value.is_input()) return;
      if (value.is_output()) return store_output_type(value);
      // An initializer tells its own type, and a guess at an unknown operator's results is all that we have.
      const bool worth_storing =
          value.producer() ? can_be_stored(value.type()) : !value.stored.info_extras.empty();
      if (value.producer() && !value.producer()->schema().is_defined() && value.stored.type) return;
      value.stored.type = worth_storing ? std::optional(value.type()) : std::nullopt;
      if (!value.shape()) value.stored.type_proto.clear();
    });
  });
}

}  // namespace onnxhone
