#include "interpreter/body_types.h"

#include "interpreter/inference.h"
#include "ir/clone.h"

namespace onnxhone {
namespace {

Fact fact_of(const Datum& datum) {
  return datum.is_tensor() ? Fact::of(datum.tensor()) : Fact{.type = type_of(datum)};
}

// A float64 run no longer knows which float the model gives a value.
Fact as_in_model(const Engine& engine, Fact fact) {
  if (!engine.options.float64 || !is_ordinary_float(fact.type.element)) return fact;
  return {.type = Type::tensor(ElementType::undefined, fact.type.shape)};
}

Type completed(const Engine& engine, Type type, const Type& declared) {
  if (type.kind == Type::Kind::unknown) type = declared;
  if (!type.shape) type.shape = declared.shape;
  if (type.element == ElementType::undefined) type.element = declared.element;
  const bool lost_float = engine.options.float64 && type.element == ElementType::undefined;
  type.element = lost_float ? ElementType::float64 : engine.held_as(type.element);
  return type;
}

}  // namespace

std::vector<Type> body_types(const Engine& engine, const Graph& body, std::span<const Type> inputs,
                             const Values& captures, std::span<const Datum> captured) {
  // Inference writes its facts into the nodes that it is given, and nowhere else. So it is given a copy.
  Graph copy(std::make_shared<Opsets>(body.opsets().imports()));
  Cloner cloner;
  const auto bind = [&](const Value& original, Fact fact) {
    Value& input = copy.add_input(original.name, {});
    input.fact = as_in_model(engine, std::move(fact));
    cloner.bind(original, &input);
  };
  const Values formals = body.required_inputs();
  for (size_t i = 0; i < inputs.size(); ++i) bind(*formals.at(i), {.type = inputs[i]});
  for (size_t i = 0; i < captures.size(); ++i) bind(*captures[i], fact_of(captured[i]));
  cloner.clone_contents(body, copy);

  Inference inference(const_cast<Model&>(engine.model));
  for (const Node& node : copy.nodes()) inference.infer(node);
  std::vector<Type> types;
  for (const Value* output : body.outputs())
    types.push_back(completed(engine, cloner.copy_of(output)->type(), output->stored.type.value_or(Type{})));
  return types;
}

}  // namespace onnxhone
