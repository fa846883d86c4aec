// libonnx's printer rounds numbers and leaves out data. This one writes what libonnx's parser reads back
// unchanged, and refuses what the syntax has no place for.
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include <onnx/defs/parser.h>

#include "ir/save.h"

namespace onnxhone {
namespace {

using onnx::AttributeProto;

template <class... Parts>
void require_syntax(bool condition, const Parts&... what) {
  require(condition, "ONNX text cannot hold ", what..., ". Write a .onnx file instead.");
}

template <class Message>
void require_no_notes(const Message& message, std::string_view kind) {
  const auto check = [&](bool absent, std::string_view what) {
    require_syntax(absent, "the ", what, " of the ", kind, " ", quote(message.name()));
  };
  check(message.doc_string().empty(), "doc string");
  check(message.unknown_fields().empty(), "unknown fields");
  if constexpr (requires { message.metadata_props(); }) check(message.metadata_props().empty(), "metadata");
}

template <class Range, class Print>
std::string listed(const Range& items, const Print& print, std::string_view separator = ", ") {
  Strings printed;
  for (const auto& item : items) printed.push_back(print(item));
  return join(printed, separator);
}

std::string string_literal(const std::string& text) {
  require_syntax(text.find('\0') == std::string::npos, "the zero byte in ", quote(text));
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') literal += '\\';
    literal += letter;
  }
  return literal + '"';
}

bool is_identifier(std::string_view name) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_word);
}

bool is_plain_name(const std::string& name) {
  return is_identifier(name) && !onnx::PrimitiveTypeNameMap::IsTypeName(name) && name != "seq" &&
         name != "map" && name != "optional" && name != "sparse_tensor";
}

std::string label(const std::string& name) { return is_plain_name(name) ? name : string_literal(name); }

// For the places where the parser takes no quotes.
std::string identifier(const std::string& name, std::string_view what) {
  require_syntax(is_identifier(name), "the ", what, " ", quote(name));
  return name;
}

// Where an attribute's value begins, the parser takes these letters for a number.
bool begins_like_number(std::string_view name) {
  std::string letters;
  for (const unsigned char letter : name) {
    if (!std::isalpha(letter)) break;
    letters += static_cast<char>(std::tolower(letter));
  }
  return letters == "inf" || letters == "infinity" || letters == "nan";
}

template <class Number>
std::string number_literal(Number number) {
  if constexpr (std::is_integral_v<Number>) {
    return to_text(number);
  } else {
    // The parser refuses a subnormal number that it would have to round, so that gets all its digits.
    constexpr int all_digits = 767;
    std::array<char, all_digits + 8> digits;
    char* const first = digits.data();
    char* const last = first + digits.size();
    std::string text(first,
                     std::fpclassify(number) == FP_SUBNORMAL
                         ? std::to_chars(first, last, number, std::chars_format::general, all_digits).ptr
                         : std::to_chars(first, last, number).ptr);
    if (std::isnan(number)) {
      const Number plain = std::copysign(std::numeric_limits<Number>::quiet_NaN(), number);
      require_syntax(identical(Tensor::scalar(number), Tensor::scalar(plain)), "a NaN with a payload");
    }
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }
}

template <class Entry>
std::string entries(const std::string& raw) {
  std::string text;
  for (size_t offset = 0; offset < raw.size(); offset += sizeof(Entry)) {
    Entry entry{};
    std::memcpy(&entry, &raw[offset], sizeof entry);
    if (offset > 0) text += ", ";
    text += number_literal(entry);
  }
  return text;
}

// Small floats are given by their bits, and types below 8 bits by their packed bytes.
std::string print_elements(const onnx::TensorProto& tensor) {
  using enum ElementType;
  const std::string& raw = tensor.raw_data();
  switch (element_type_from_code(tensor.data_type())) {
    case string: return listed(tensor.string_data(), string_literal);
    case float32:
    case complex64: return entries<float>(raw);
    case float64:
    case complex128: return entries<double>(raw);
    case int8: return entries<int8_t>(raw);
    case int16: return entries<int16_t>(raw);
    case int32: return entries<int32_t>(raw);
    case int64: return entries<int64_t>(raw);
    case float16:
    case bfloat16:
    case uint16: return entries<uint16_t>(raw);
    case uint32: return entries<uint32_t>(raw);
    case uint64: return entries<uint64_t>(raw);
    default: return entries<uint8_t>(raw);
  }
}

std::string print_element_type(int32_t code) {
  require_syntax(code != 0, "a type whose elements are unknown");
  return onnx::PrimitiveTypeNameMap::ToString(code);
}

std::string print_tensor(const onnx::TensorProto& tensor) {
  require_no_notes(tensor, "tensor");
  return text_of(print_element_type(tensor.data_type()),
                 tensor.dims().empty() ? "" : '[' + join(tensor.dims(), ",") + ']',
                 tensor.name().empty() ? "" : ' ' + label(tensor.name()) + " =", " {", print_elements(tensor),
                 "}");
}

std::string print_size(const onnx::TensorShapeProto::Dimension& size) {
  require_syntax(size.denotation().empty(), "the denotation ", quote(size.denotation()));
  if (size.has_dim_value()) return to_text(size.dim_value());
  return size.has_dim_param() ? label(size.dim_param()) : "?";
}

// Empty brackets stand for an unknown rank, and none for rank 0.
template <class TensorType>
std::string print_tensor_type(const TensorType& type) {
  std::string element = print_element_type(type.elem_type());
  if (type.has_shape() && type.shape().dim().empty()) return element;
  return element + '[' + listed(type.shape().dim(), print_size, ",") + ']';
}

std::string print_type(const onnx::TypeProto& type) {
  require_syntax(type.denotation().empty(), "the denotation ", quote(type.denotation()));
  if (type.has_tensor_type()) return print_tensor_type(type.tensor_type());
  if (type.has_sequence_type()) return "seq(" + print_type(type.sequence_type().elem_type()) + ')';
  if (type.has_optional_type()) return "optional(" + print_type(type.optional_type().elem_type()) + ')';
  if (type.has_sparse_tensor_type())
    return "sparse_tensor(" + print_tensor_type(type.sparse_tensor_type()) + ')';
  require_syntax(type.has_map_type(), "an opaque or incomplete type");
  return text_of("map(", print_element_type(type.map_type().key_type()), ", ",
                 print_type(type.map_type().value_type()), ")");
}

std::string print_value_info(const onnx::ValueInfoProto& info) {
  require_no_notes(info, "value");
  return (info.has_type() ? print_type(info.type()) + ' ' : "") + label(info.name());
}

std::string print_graph(const onnx::GraphProto& graph, const std::string& indent);

std::string print_content(const AttributeProto& attribute, const std::string& indent) {
  if (attribute.has_ref_attr_name()) return '@' + label(attribute.ref_attr_name());
  switch (attribute.type()) {
    case AttributeProto::INT: return number_literal(attribute.i());
    case AttributeProto::FLOAT: return number_literal(attribute.f());
    case AttributeProto::STRING: return string_literal(attribute.s());
    case AttributeProto::INTS: return '[' + join(attribute.ints(), ", ") + ']';
    case AttributeProto::FLOATS: return '[' + listed(attribute.floats(), number_literal<float>) + ']';
    case AttributeProto::STRINGS: return '[' + listed(attribute.strings(), string_literal) + ']';
    case AttributeProto::TYPE_PROTO: return print_type(attribute.tp());
    case AttributeProto::TENSOR: {
      const std::string& name = attribute.t().name();
      require_syntax(name.empty() || is_plain_name(name), "the name ", quote(name),
                     " of an attribute's tensor");
      return print_tensor(attribute.t());
    }
    default: {
      require_syntax(attribute.has_g(), "the attribute ", quote(attribute.name()), " of the type ",
                     onnx::AttributeTypeNameMap::ToString(attribute.type()));
      const std::string& name = attribute.g().name();
      require_syntax(is_plain_name(name) && !begins_like_number(name), "the name ", quote(name),
                     " of a subgraph");
      return print_graph(attribute.g(), indent);
    }
  }
}

std::string print_attribute(const AttributeProto& attribute, const std::string& indent) {
  require_no_notes(attribute, "attribute");
  const std::string content = print_content(attribute, indent);
  const bool needs_type = attribute.has_type() && (attribute.has_ref_attr_name() || content == "[]");
  return text_of(identifier(attribute.name(), "attribute name"),
                 needs_type ? ": " + onnx::AttributeTypeNameMap::ToString(attribute.type()) : "", " = ",
                 content);
}

std::string print_operator(const onnx::NodeProto& node) {
  std::string text;
  for (size_t start = 0, end = 0; !node.domain().empty() && end != std::string::npos; start = end + 1) {
    end = node.domain().find('.', start);
    const std::string part = node.domain().substr(start, end - start);
    require_syntax(is_identifier(part), "the domain ", quote(node.domain()));
    text += part + '.';
  }
  text += identifier(node.op_type(), "operator name");
  return node.overload().empty() ? text : text + ':' + identifier(node.overload(), "overload");
}

std::string print_node(const onnx::NodeProto& node, const std::string& indent) {
  require_no_notes(node, "node");
  require_syntax(node.device_configurations().empty(), "the device configurations of nodes");
  const auto print = [&](const AttributeProto& attribute) { return print_attribute(attribute, indent); };
  const std::string attributes = node.attribute().empty() ? "" : " <" + listed(node.attribute(), print) + '>';
  return text_of(indent, node.name().empty() ? "" : '[' + label(node.name()) + "] ",
                 listed(node.output(), label), " = ", print_operator(node), "(", listed(node.input(), label),
                 ")", attributes, "\n");
}

// What follows the signature of a graph or a function. `declarations` are its initializers.
template <class Message>
std::string print_body(const Message& body, Strings declarations, const std::string& indent) {
  const std::string inner = indent + "  ";
  for (const auto& info : body.value_info()) declarations.push_back(print_value_info(info));
  std::string text;
  if (!declarations.empty())
    text = text_of(" <\n", inner, join(declarations, ",\n" + inner), "\n", indent, ">");
  text += " {\n";
  for (const auto& node : body.node()) text += print_node(node, inner);
  return text + indent + '}';
}

std::string print_graph(const onnx::GraphProto& graph, const std::string& indent) {
  require_no_notes(graph, "graph");
  require_syntax(graph.sparse_initializer().empty(), "sparse initializers");
  require_syntax(graph.quantization_annotation().empty(), "quantization annotations");
  Strings initializers;
  for (const auto& tensor : graph.initializer()) initializers.push_back(print_tensor(tensor));
  return text_of(label(graph.name()), " (", listed(graph.input(), print_value_info), ") => (",
                 listed(graph.output(), print_value_info), ")",
                 print_body(graph, std::move(initializers), indent));
}

// The keys and values in angle brackets that stand before a model or a function.
class Header {
 public:
  void add(std::string_view key, const std::string& value) {
    fields_.push_back(text_of("  ", key, ": ", value));
  }
  void add_string(std::string_view key, const std::string& value) {
    if (!value.empty()) add(key, string_literal(value));
  }
  void add_opsets(const onnx::OpsetIdList& imports) {
    const auto print = [](const auto& import) {
      return text_of(string_literal(import.domain()), " : ", import.version());
    };
    add("opset_import", '[' + listed(imports, print) + ']');
  }

  std::string text() const { return "<\n" + join(fields_, ",\n") + "\n>\n"; }

 private:
  Strings fields_;
};

std::string print_function(const onnx::FunctionProto& function) {
  require_syntax(function.metadata_props().empty() && function.unknown_fields().empty(),
                 "the metadata of the function ", quote(function.name()));
  Header header;
  header.add_string("domain", function.domain());
  header.add_string("overload", function.overload());
  header.add_opsets(function.opset_import());
  header.add_string("doc_string", function.doc_string());
  Strings attributes;
  for (const std::string& name : function.attribute()) attributes.push_back(label(name));
  for (const auto& attribute : function.attribute_proto())
    attributes.push_back(print_attribute(attribute, ""));
  return text_of("\n", header.text(), label(function.name()),
                 attributes.empty() ? "" : " <" + join(attributes, ", ") + '>', " (",
                 listed(function.input(), label), ") => (", listed(function.output(), label), ")",
                 print_body(function, {}, ""), "\n");
}

}  // namespace

std::string print_model(const Model& model) {
  onnx::ModelProto proto;
  require_syntax(proto.ParseFromString(serialize_model(model)), "graphs that are nested so deep");
  require_syntax(proto.training_info().empty(), "training information");
  require_syntax(proto.configuration().empty(), "device configurations");
  require_syntax(proto.unknown_fields().empty(), "the unknown fields of the model");
  Header header;
  header.add("ir_version", to_text(proto.ir_version()));
  header.add_opsets(proto.opset_import());
  header.add_string("producer_name", proto.producer_name());
  header.add_string("producer_version", proto.producer_version());
  header.add_string("domain", proto.domain());
  if (proto.has_model_version()) header.add("model_version", to_text(proto.model_version()));
  header.add_string("doc_string", proto.doc_string());
  const auto print_entry = [](const auto& entry) {
    return string_literal(entry.key()) + " : " + string_literal(entry.value());
  };
  if (!proto.metadata_props().empty())
    header.add("metadata_props", '[' + listed(proto.metadata_props(), print_entry) + ']');
  return header.text() + print_graph(proto.graph(), "") + '\n' +
         listed(proto.functions(), print_function, "");
}

}  // namespace onnxhone
