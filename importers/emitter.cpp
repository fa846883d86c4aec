#include "importers/emitter.h"

#include <ranges>

#include "ir/limits.h"
#include "ir/signature.h"

namespace onnxhone::importers {
namespace {

void check_against_schema(const Node& node) {
  check_signature(node);
  const Schema& schema = node.schema();
  for (const Attribute& attribute : node.attributes) {
    require(std::ranges::count(schema.attributes, attribute.name, &Schema::AttributeFormal::name) > 0,
            "ONNX's ", node.op_type(), " has no ", attribute.name, " at opset ", node.opset(),
            ". Try a later --opset");
  }
  std::map<std::string_view, ElementType> variables;
  for (int i = 0; i < node.input_count(); ++i) {
    if (!node.has_input(i) || node.input(i).element_type() == ElementType::undefined) continue;
    const ElementType type = node.input(i).element_type();
    const Schema::Formal& formal = *schema.input(i);
    require(formal.takes(type), "ONNX's ", node.op_type(), " does not take ", type, " at opset ",
            node.opset());
    const ElementType tied = variables.emplace(formal.type_variable, type).first->second;
    require(formal.type_variable.empty() || tied == type, "its operands are ", tied, " and ", type,
            ", but must have one type");
  }
}

}  // namespace

Emitter::Emitter(Model& model)
    : model_(model),
      inference_(model),
      names_(model),
      builder_{model.graph.get(), model.graph.get(), &names_} {}

void Emitter::begin(const std::string& layer, const Node& successor) {
  layer_ = layer;
  builder_.graph = &model_.graph->edit(successor.graph());
  builder_.successor = &successor;
  nameable_.clear();
}

const Value& Emitter::constant(Tensor tensor) {
  check_rank(tensor.rank());
  const Value& value = builder_.constant(std::move(tensor), layer_ + "/constant");
  nameable_.insert(&value);
  return value;
}

const Node& Emitter::add(Op op, Values inputs, Attributes parameters, int output_count) {
  require(std::ssize(added_) < max_nodes_in_file, "the translation passes the limit of ", max_nodes_in_file,
          " nodes");
  const std::string stem = text_of(layer_, "/", name_of(op));
  Node& node = builder_.add_node(op, std::move(inputs), std::move(parameters), stem);
  added_.push_back(&node);
  for (int i = 0; i < output_count; ++i) nameable_.insert(&node.add_output(names_.like(stem)));
  check_against_schema(node);
  node.name = node.output().name;
  std::vector<Fact> facts = inference_.facts_of(node);
  for (int i = 0; i < output_count; ++i) {
    inference_.name_unknown_sizes(facts[i].type);
    model_.graph->edit(node.output(i)).fact = std::move(facts[i]);
  }
  return node;
}

const Value& Emitter::name_result(const Value& value, const std::string& name) {
  const Value& result = nameable_.contains(&value) ? value : add(Op::Identity, {&value}, {}, 1).output();
  nameable_.erase(&result);
  model_.graph->edit(result).name = name;
  if (result.producer()) model_.graph->edit(*result.producer()).name = layer_;
  return result;
}

void Emitter::sweep() {
  for (const Node* node : std::views::reverse(added_)) {
    if (std::ranges::none_of(node->outputs(), &Value::is_used))
      model_.graph->edit(node->graph()).erase(*node);
  }
  added_.clear();
  model_.graph->sweep();
}

}  // namespace onnxhone::importers
