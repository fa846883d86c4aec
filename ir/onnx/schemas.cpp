// The adapter to libonnx's schemas and function bodies.
#include <onnx/defs/schema.h>

#include "ir/clone.h"
#include "ir/function_body.h"
#include "ir/onnx/decode.h"
#include "ir/onnx/encode.h"
#include "ir/onnx/text_syntax.h"

// The tag of each schema, by which onnx::GetOpSchema builds it.
namespace onnx {
#define ONNXHONE_SCHEMA(domain, version, name) \
  class ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME(domain, version, name);
#include "schema_list.inc"
#undef ONNXHONE_SCHEMA
}  // namespace onnx

namespace onnxhone {
namespace {

using onnx::AttributeProto;
using onnx::OpSchema;

OpSchema finalized(OpSchema (*build)()) {
  OpSchema schema = build();
  schema.Finalize();
  return schema;
}

template <class Tag>
const OpSchema& built_once() {
  static const OpSchema schema = finalized(onnx::GetOpSchema<Tag>);
  return schema;
}

struct ListedSchema {
  std::string_view name;
  int since;
  const OpSchema& (*get)();
};

// libonnx's own registry builds all of these at the first look-up, which takes longer than a small model
// does.
constexpr ListedSchema listed_schemas[] = {
#define ONNXHONE_SCHEMA(domain, version, name) \
  {#name, version, built_once<onnx::ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME(domain, version, name)>},
#include "schema_list.inc"
#undef ONNXHONE_SCHEMA
};

const OpSchema* find_schema(std::string_view domain, std::string_view name, int opset) {
  // A later opset may change any operator.
  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto range = ranges.find(std::string(domain));
  if (range == ranges.end() || opset > range->second.second) return nullptr;
  const ListedSchema* latest = nullptr;
  for (const ListedSchema& listed : listed_schemas) {
    if (listed.name == name && listed.since <= opset && (!latest || listed.since > latest->since))
      latest = &listed;
  }
  // No two domains share a name.
  return latest && latest->get().domain() == domain ? &latest->get() : nullptr;
}

Schema::Formal decode_formal(const OpSchema::FormalParameter& parameter) {
  const bool variadic = parameter.GetOption() == OpSchema::Variadic;
  Schema::Formal formal{
      .name = parameter.GetName(),
      .type_variable = parameter.GetIsHomogeneous() ? parameter.GetTypeStr() : "",
      .optional = parameter.GetOption() == OpSchema::Optional || (variadic && parameter.GetMinArity() == 0),
      .variadic = variadic};
  for (const onnx::DataType allowed : parameter.GetTypes()) {
    // As in tensor(float16), which names TensorProto::FLOAT16, or seq(tensor(float16)).
    constexpr std::string_view prefix = "tensor(";
    if (!allowed->starts_with(prefix)) {
      formal.tensors_only = false;
      continue;
    }
    std::string name = allowed->substr(prefix.size(), allowed->size() - prefix.size() - 1);
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    if (onnx::TensorProto::DataType code{}; onnx::TensorProto::DataType_Parse(name, &code))
      formal.element_types.set(code);
  }
  return formal;
}

size_t content_index(AttributeProto::AttributeType type) {
  if (type == AttributeProto::TENSOR) return Attribute::Content(Tensor()).index();
  if (type == AttributeProto::SPARSE_TENSOR) return Attribute::Content(Attribute::Verbatim()).index();
  AttributeProto empty;
  empty.set_type(type);
  TensorSources none;
  return decode_attribute(empty, none).content.index();
}

// The builders of function bodies read numbers, strings and lists of numbers.
AttributeProto encode_for_builder(const Attribute& attribute) {
  AttributeProto proto;
  proto.set_name(attribute.name);
  if (const auto* integer = std::get_if<int64_t>(&attribute.content)) {
    proto.set_type(AttributeProto::INT);
    proto.set_i(*integer);
  } else if (const auto* real = std::get_if<float>(&attribute.content)) {
    proto.set_type(AttributeProto::FLOAT);
    proto.set_f(*real);
  } else if (const auto* text = std::get_if<std::string>(&attribute.content)) {
    proto.set_type(AttributeProto::STRING);
    proto.set_s(*text);
  } else {
    proto.set_type(AttributeProto::INTS);
    proto.mutable_ints()->Assign(attribute.as<Ints>().begin(), attribute.as<Ints>().end());
  }
  return proto;
}

// A body may need a later opset than its operator does.
int body_version(const std::vector<int>& versions, int opset) {
  const auto later = std::ranges::upper_bound(versions, opset);
  return later == versions.begin() ? versions.front() : *std::prev(later);
}

onnx::FunctionProto standard_function(const Node& node, std::span<const Type> input_types) {
  const OpSchema* schema = find_schema(node.schema().domain, node.op_type(), node.opset());
  if (schema && schema->HasFunction())
    return *schema->GetFunction(body_version(schema->function_opset_versions(), node.opset()));
  if (!schema || !schema->HasContextDependentFunction())
    unsupported("it has no function body at opset ", node.opset());

  onnx::NodeProto call;
  for (const Value* input : node.inputs()) call.add_input(input ? "given" : "");
  for (const Value* output : node.outputs()) call.add_output(output->name);
  for (const Attribute& attribute : node.attributes) *call.add_attribute() = encode_for_builder(attribute);
  std::vector<onnx::TypeProto> types(input_types.size());
  for (size_t i = 0; i < types.size(); ++i) encode_type(input_types[i], types[i]);
  onnx::FunctionProto function;
  const int version = body_version(schema->context_dependent_function_opset_versions(), node.opset());
  require(schema->BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call, types), function,
                                                version),
          "its attributes or the types of its inputs are not valid");
  return function;
}

std::unique_ptr<Graph> instantiate(onnx::FunctionProto function, const Node& node) {
  // A body need not compute the outputs that the node leaves out. Any value can stand in their place.
  for (int i = 0; i < function.output_size() && function.node_size() > 0; ++i) {
    if (!node.has_output(i)) function.set_output(i, function.node().rbegin()->output(0));
  }
  TensorSources none;
  return instantiate(decode_function(function, none), node);
}

}  // namespace

Schema look_up_schema(std::string_view domain, std::string_view name, int opset) {
  Schema schema{.domain = std::string(domain), .name = std::string(name), .opset = opset};
  const OpSchema* found = find_schema(domain, name, opset);
  if (!found) return schema;
  schema.op = domain.empty() ? op_named(name) : Op::Other;
  schema.since = found->SinceVersion();
  std::ranges::transform(found->inputs(), std::back_inserter(schema.inputs), decode_formal);
  std::ranges::transform(found->outputs(), std::back_inserter(schema.outputs), decode_formal);
  TensorSources none;
  for (const auto& [attribute_name, attribute] : found->attributes()) {
    schema.attributes.push_back({attribute_name, attribute.required, content_index(attribute.type)});
    AttributeProto fallback = attribute.default_value;
    if (fallback.has_name()) schema.defaults.push_back(decode_attribute(fallback, none));
  }
  return schema;
}

std::unique_ptr<Graph> standard_body(const Node& node, std::span<const Type> input_types) {
  return instantiate(standard_function(node, input_types), node);
}

std::unique_ptr<Graph> body_from_text(const Node& node, const std::string& function) {
  onnx::FunctionProto proto;
  parse_text(function, proto);
  return instantiate(std::move(proto), node);
}

}  // namespace onnxhone
