// Each message is its Extras and the fields that the IR models. Their order is of no consequence.
#include <unordered_set>

#include <onnx/onnx_pb.h>

#include "ir/onnx/encode.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

using onnx::AttributeProto;
using onnx::FunctionProto;
using onnx::GraphProto;
using onnx::ModelProto;
using onnx::NodeProto;
using onnx::TensorProto;

// The elements as raw_data holds them. Types below 8 bits have their first element in the lowest bits.
Tensor stored_form(const Tensor& tensor) {
  const int bits = stored_bits(tensor.type());
  if (bits >= 8) return tensor;
  Tensor packed = Tensor::zeros(ElementType::uint8, {ceil_div(tensor.size() * bits, 8)});
  const std::span<std::byte> target = packed.writable_bytes();
  int64_t position = 0;
  for (const std::byte element : tensor.bytes()) {
    target[position / 8] |= (element << (8 - bits)) >> (8 - bits - position % 8);
    position += bits;
  }
  return packed;
}

// Shape inference does not read external data, so lists that may be sizes or axes stay inline for longer.
bool stays_inline(const Tensor& stored) {
  const bool may_be_sizes = stored.type() == ElementType::int64 && stored.rank() == 1;
  return stored.bytes().size() < (may_be_sizes ? 64 << 10 : 1 << 10);
}

// Runtimes map large tensors, which on Windows takes an offset that is a multiple of 64 KiB.
int64_t alignment_for(int64_t length) { return length >= 1 << 20 ? 64 << 10 : 64; }

void add_external(WireMessage& message, Tensor stored, DataLayout& layout) {
  const int64_t length = std::ssize(stored.bytes());
  const int64_t offset = ceil_div(layout.size, alignment_for(length)) * alignment_for(length);
  layout.entries.push_back({offset, std::move(stored)});
  layout.size = offset + length;
  const auto add_entry = [&](std::string_view key, std::string_view value) {
    WireMessage entry;
    entry.add_string(onnx::StringStringEntryProto::kKeyFieldNumber, key);
    entry.add_string(onnx::StringStringEntryProto::kValueFieldNumber, value);
    message.add_message(TensorProto::kExternalDataFieldNumber, entry);
  };
  add_entry("location", layout.location);
  add_entry("offset", to_text(offset));
  add_entry("length", to_text(length));
  message.add_integer(TensorProto::kDataLocationFieldNumber, TensorProto::EXTERNAL);
}

WireMessage starting_with(const Extras& extras) {
  WireMessage message;
  message.append(extras);
  return message;
}

WireMessage encode_value_info(const Value& value) {
  WireMessage info = starting_with(value.stored.info_extras);
  info.add_string(onnx::ValueInfoProto::kNameFieldNumber, value.name);
  onnx::TypeProto type;
  if (!type.ParseFromString(value.stored.type_proto)) throw std::logic_error("a stored type is corrupt");
  encode_type(value.stored.type ? *value.stored.type : value.type(), type);
  info.add_unless_empty(onnx::ValueInfoProto::kTypeFieldNumber, type.SerializeAsString());
  return info;
}

// A message that is given twice is merged, so this overrides the name within the original.
WireMessage encode_sparse_initializer(const Value& value) {
  WireMessage name;
  name.add_string(TensorProto::kNameFieldNumber, value.name);
  WireMessage sparse = starting_with(value.stored.sparse_proto);
  sparse.add_message(onnx::SparseTensorProto::kValuesFieldNumber, name);
  return sparse;
}

void add_opset_imports(WireMessage& message, int field, const Opsets& opsets) {
  for (const auto& [domain, version] : opsets.imports()) {
    WireMessage import;
    import.add_string(onnx::OperatorSetIdProto::kDomainFieldNumber, domain);
    import.add_integer(onnx::OperatorSetIdProto::kVersionFieldNumber, version);
    message.add_message(field, import);
  }
}

// Adds the type and the content of an attribute of numbers or strings. False for any other.
bool add_plain_content(WireMessage& message, const Attribute::Content& content) {
  AttributeProto::AttributeType type{};
  if (const auto* integer = std::get_if<int64_t>(&content)) {
    type = AttributeProto::INT;
    message.add_integer(AttributeProto::kIFieldNumber, *integer);
  } else if (const auto* real = std::get_if<float>(&content)) {
    type = AttributeProto::FLOAT;
    message.add_float(AttributeProto::kFFieldNumber, *real);
  } else if (const auto* text = std::get_if<std::string>(&content)) {
    type = AttributeProto::STRING;
    message.add_string(AttributeProto::kSFieldNumber, *text);
  } else if (const auto* integer_list = std::get_if<Ints>(&content)) {
    type = AttributeProto::INTS;
    for (const int64_t item : *integer_list) message.add_integer(AttributeProto::kIntsFieldNumber, item);
  } else if (const auto* real_list = std::get_if<Floats>(&content)) {
    type = AttributeProto::FLOATS;
    for (const float item : *real_list) message.add_float(AttributeProto::kFloatsFieldNumber, item);
  } else if (const auto* text_list = std::get_if<Strings>(&content)) {
    type = AttributeProto::STRINGS;
    for (const std::string& item : *text_list) message.add_string(AttributeProto::kStringsFieldNumber, item);
  } else {
    return false;
  }
  message.add_integer(AttributeProto::kTypeFieldNumber, type);
  return true;
}

class Encoder {
 public:
  Encoder(const Model& model, DataLayout* layout) : model_(model), layout_(layout) {}

  WireMessage encode_graph(const Graph& graph) const {
    WireMessage message = starting_with(graph.extras);
    // Before IR version 4 an initializer must be an input, and a body's inputs are not ours to extend.
    const bool lists_constants = model_.lists_constants_as_inputs();
    const auto becomes_node = [&](const Value& value) {
      return lists_constants && graph.owner() && !value.is_input();
    };
    for (const Value* value : graph.initializers()) {
      if (!value->initializer()) continue;
      if (becomes_node(*value)) {
        message.add_message(GraphProto::kNodeFieldNumber, encode_as_constant_node(*value));
      } else if (!value->stored.sparse_proto.empty()) {
        message.add_message(GraphProto::kSparseInitializerFieldNumber, encode_sparse_initializer(*value));
      } else {
        message.add_message(GraphProto::kInitializerFieldNumber, encode_initializer(*value));
      }
    }
    for (const Node& node : graph.nodes())
      message.add_message(GraphProto::kNodeFieldNumber, encode_node(node));
    message.add_unless_empty(GraphProto::kNameFieldNumber, graph.name);

    const std::unordered_set<const Value*> outputs(graph.outputs().begin(), graph.outputs().end());
    for_each_value(graph, [&](const Value& value) {
      if (value.is_input() || (value.initializer() && lists_constants && !becomes_node(value))) {
        message.add_message(GraphProto::kInputFieldNumber, encode_value_info(value));
      } else if (value.stored.type && !outputs.contains(&value)) {
        message.add_message(GraphProto::kValueInfoFieldNumber, encode_value_info(value));
      }
    });
    for (const Value* output : graph.outputs())
      message.add_message(GraphProto::kOutputFieldNumber, encode_value_info(*output));
    return message;
  }

  WireMessage encode_function(const Function& function) const {
    const Graph& body = *function.body;
    WireMessage message = starting_with(function.extras);
    message.add_string(FunctionProto::kNameFieldNumber, function.name);
    message.add_string(FunctionProto::kDomainFieldNumber, function.domain);
    message.add_unless_empty(FunctionProto::kOverloadFieldNumber, function.overload);
    for (const Value* input : body.inputs())
      message.add_string(FunctionProto::kInputFieldNumber, input->name);
    for (const Value* output : body.outputs())
      message.add_string(FunctionProto::kOutputFieldNumber, output->name);
    for (const std::string& name : function.attribute_names)
      message.add_string(FunctionProto::kAttributeFieldNumber, name);
    for (const Attribute& attribute : function.defaults) {
      message.add_message(FunctionProto::kAttributeProtoFieldNumber,
                          encode_attribute(attribute, function.default_bodies));
    }
    for (const Value* value : body.initializers()) {
      if (value->initializer())
        message.add_message(FunctionProto::kNodeFieldNumber, encode_as_constant_node(*value));
    }
    for (const Node& node : body.nodes())
      message.add_message(FunctionProto::kNodeFieldNumber, encode_node(node));
    for_each_value(body, [&](const Value& value) {
      if (value.stored.type)
        message.add_message(FunctionProto::kValueInfoFieldNumber, encode_value_info(value));
    });
    add_opset_imports(message, FunctionProto::kOpsetImportFieldNumber, body.opsets());
    return message;
  }

 private:
  WireMessage encode_initializer(const Value& value) const {
    WireMessage message = encode_tensor(*value.initializer(), layout_);
    message.append(value.stored.tensor_extras);
    message.add_string(TensorProto::kNameFieldNumber, value.name);
    return message;
  }

  WireMessage encode_as_constant_node(const Value& value) const {
    const Attribute content{
        .name = "value", .content = *value.initializer(), .tensor_extras = {value.stored.tensor_extras}};
    WireMessage message;
    message.add_string(NodeProto::kOutputFieldNumber, value.name);
    message.add_string(NodeProto::kOpTypeFieldNumber, name_of(Op::Constant));
    message.add_message(NodeProto::kAttributeFieldNumber, encode_attribute(content, nullptr));
    return message;
  }

  WireMessage encode_node(const Node& node) const {
    WireMessage message = starting_with(node.extras);
    for (const Value* input : node.inputs())
      message.add_string(NodeProto::kInputFieldNumber, input ? std::string_view(input->name) : "");
    for (const Value* output : node.outputs())
      message.add_string(NodeProto::kOutputFieldNumber, output->name);
    message.add_unless_empty(NodeProto::kNameFieldNumber, node.name);
    message.add_string(NodeProto::kOpTypeFieldNumber, node.op_type());
    for (const Attribute& attribute : node.attributes)
      message.add_message(NodeProto::kAttributeFieldNumber, encode_attribute(attribute, &node));
    message.add_unless_empty(NodeProto::kDomainFieldNumber, node.schema().domain);
    message.add_unless_empty(NodeProto::kOverloadFieldNumber, node.overload);
    return message;
  }

  // `holder` has the graphs that the attribute refers to.
  WireMessage encode_attribute(const Attribute& attribute, const Node* holder) const {
    WireMessage message = starting_with(attribute.extras);
    message.add_string(AttributeProto::kNameFieldNumber, attribute.name);
    const Attribute::Content& content = attribute.content;
    if (add_plain_content(message, content)) return message;
    if (const auto* reference = std::get_if<Attribute::Reference>(&content)) {
      message.add_string(AttributeProto::kRefAttrNameFieldNumber, reference->name);
    } else if (const auto* tensor = std::get_if<Tensor>(&content)) {
      add_tensors(message, AttributeProto::kTFieldNumber, {tensor, 1}, attribute.tensor_extras);
      message.add_integer(AttributeProto::kTypeFieldNumber, AttributeProto::TENSOR);
    } else if (const auto* tensors = std::get_if<std::vector<Tensor>>(&content)) {
      add_tensors(message, AttributeProto::kTensorsFieldNumber, *tensors, attribute.tensor_extras);
      message.add_integer(AttributeProto::kTypeFieldNumber, AttributeProto::TENSORS);
    } else if (const auto* bodies = std::get_if<Attribute::Bodies>(&content)) {
      for (int i = 0; i < bodies->count; ++i) {
        message.add_message(
            bodies->is_list ? AttributeProto::kGraphsFieldNumber : AttributeProto::kGFieldNumber,
            encode_graph(*holder->bodies().at(bodies->first + i)));
      }
      message.add_integer(AttributeProto::kTypeFieldNumber,
                          bodies->is_list ? AttributeProto::GRAPHS : AttributeProto::GRAPH);
    }
    return message;
  }

  void add_tensors(WireMessage& message, int field, std::span<const Tensor> tensors,
                   const std::vector<Extras>& extras) const {
    for (size_t i = 0; i < tensors.size(); ++i) {
      WireMessage tensor = encode_tensor(tensors[i], layout_);
      if (i < extras.size()) tensor.append(extras[i]);
      message.add_message(field, tensor);
    }
  }

  const Model& model_;
  DataLayout* layout_;
};

}  // namespace

WireMessage encode_tensor(const Tensor& tensor, DataLayout* layout) {
  WireMessage message;
  for (const int64_t size : tensor.shape()) message.add_integer(TensorProto::kDimsFieldNumber, size);
  message.add_integer(TensorProto::kDataTypeFieldNumber, static_cast<int>(tensor.type()));
  if (tensor.type() == ElementType::string) {
    for (const std::string& text : tensor.values<std::string>())
      message.add_string(TensorProto::kStringDataFieldNumber, text);
  } else if (Tensor stored = stored_form(tensor); layout && !stays_inline(stored)) {
    add_external(message, std::move(stored), *layout);
  } else {
    message.add_bytes_of(TensorProto::kRawDataFieldNumber, std::move(stored));
  }
  return message;
}

WireMessage encode_model(const Model& model, DataLayout* layout) {
  const Encoder encoder(model, layout);
  WireMessage message;
  // Programs that identify files look for the IR version at the start.
  message.add_integer(ModelProto::kIrVersionFieldNumber, model.ir_version);
  message.append(model.extras);
  message.add_message(ModelProto::kGraphFieldNumber, encoder.encode_graph(*model.graph));
  for (const Function& function : model.functions)
    message.add_message(ModelProto::kFunctionsFieldNumber, encoder.encode_function(function));
  // The imports come last, so that a file which is cut between two fields does not pass for a whole model.
  // Before IR version 3, opset 1 is implied and may not be stated.
  const Opsets& opsets = model.graph->opsets();
  if (model.ir_version >= 3 || opsets.imports().size() > 1 || opsets.version() != 1)
    add_opset_imports(message, ModelProto::kOpsetImportFieldNumber, opsets);
  return message;
}

}  // namespace onnxhone
