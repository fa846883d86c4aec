#include "optimizer/opset/draft.h"

#include <ranges>

#include "ir/convert.h"
#include "ir/signature.h"

namespace onnxhone::opset {

Draft::Draft(const Node& original, const Cloner& copies, const Builder& builder, bool has_facts)
    : op(original.op()),
      attributes(original.attributes),
      builder(builder),
      original_(original),
      has_facts_(has_facts) {
  for (const Value* input : original.inputs()) inputs.push_back(copies.copy_of(input));
  for (int i = 0; i < original.output_count(); ++i) results.push_back(original.has_output(i));
}

const Fact& Draft::fact(int input) const {
  require(has_facts_, "its equivalent depends on the types that the function is called with");
  return original_.input(input).fact;
}

int64_t Draft::rank(int input) const {
  const std::optional<Dims>& shape = fact(input).type.shape;
  require(shape.has_value(), "the rank of ", quote(original_.input(input).name), " is not known");
  return std::ssize(*shape);
}

void Draft::set(Attribute attribute) {
  const auto found = std::ranges::find(attributes, attribute.name, &Attribute::name);
  if (found == attributes.end()) {
    attributes.push_back(std::move(attribute));
  } else {
    *found = std::move(attribute);
  }
}

void Draft::drop(std::string_view name) {
  std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == name; });
}

void Draft::set_input(int index, const Value& value) {
  inputs.resize(std::max<size_t>(inputs.size(), index + 1));
  inputs[index] = &value;
}

void Draft::adapt_result(int index, Adapter adapter) { adapters_.emplace_back(index, std::move(adapter)); }

std::string Draft::name_for(std::string_view role) const {
  const bool has_result = original_.has_output(0);
  return text_of(has_result ? original_.output().name : original_.op_type(), "_", role);
}

const Value& Draft::add(Op added, Values operands, Attributes parameters) const {
  return builder.add(added, std::move(operands), std::move(parameters), name_for(name_of(added)));
}

const Value& Draft::constant(Tensor tensor, std::string_view role) const {
  return builder.constant(std::move(tensor), name_for(role));
}

const Value& Draft::constant_like_input(const Tensor& tensor, std::string_view role) const {
  const ElementType type = fact(0).type.element;
  if (type != ElementType::undefined) return constant(converted(tensor, type), role);
  return add(Op::CastLike, {&constant(tensor, role), inputs[0]});
}

Node& Draft::write() {
  const Schema& schema = op == Op::Other
                             ? builder.graph->opsets().schema(original_.schema().domain, original_.op_type())
                             : builder.schema(op);
  Node& node = builder.graph->append(schema, std::move(inputs), std::move(attributes));
  node.name = original_.name;
  node.overload = original_.overload;
  node.extras = original_.extras;
  for (int i = 0; i < std::ssize(results); ++i) {
    const bool is_adapted = std::ranges::count(adapters_ | std::views::keys, i) > 0;
    if (!results[i]) {
      node.add_output("");
    } else if (is_adapted || !original_.has_output(i)) {
      node.add_output(builder.names->like(name_for(node.op_type())));
    } else {
      node.add_output(original_.output(i).name);
    }
  }
  check_signature(node);
  return node;
}

void Draft::finish(const Node& written, Cloner& copies) {
  Values values = written.outputs();
  for (const auto& [index, adapter] : adapters_ | std::views::reverse)
    values[index] = &adapter(*values[index]);
  for (int i = 0; i < written.output_count(); ++i) {
    if (!results[i] || !original_.has_output(i)) continue;
    Value& heir = builder.graph->edit(*values[i]);
    heir.name = original_.output(i).name;
    heir.stored = original_.output(i).stored;
    copies.bind(original_.output(i), &heir);
  }
}

}  // namespace onnxhone::opset
