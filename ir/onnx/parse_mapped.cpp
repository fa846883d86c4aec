// A plain parse copies every weight. This one follows the fields that lead to large tensors by hand, and
// gives all other fields to protobuf: parsing a message piece by piece is the same as parsing it whole.
#include <onnx/onnx_pb.h>

#include "ir/mapped_file.h"
#include "ir/onnx/decode.h"

namespace onnxhone {
namespace {

using Bytes = std::span<const std::byte>;
using google::protobuf::io::CodedInputStream;

// Copying a field below this size costs less than keeping track of it.
constexpr size_t large_field = 1024;

enum WireType : uint32_t { varint = 0, fixed64 = 1, delimited = 2, group = 3, fixed32 = 5 };

struct Field {
  int number = 0;
  uint32_t wire_type = varint;
  // Of a length-delimited field.
  Bytes payload;
};

// Takes the first field off `message`. Only its header is read, so the message may be over 2 GB.
// A group does not state its length, so it is taken to reach the end. ONNX has none, but unknown fields may.
std::optional<Field> take_field(Bytes& message) {
  constexpr size_t longest_header = 20;
  CodedInputStream header(reinterpret_cast<const uint8_t*>(message.data()),
                          static_cast<int>(std::min(message.size(), longest_header)));
  const uint32_t tag = header.ReadTag();
  const uint32_t wire_type = tag % 8;
  uint64_t length = wire_type == fixed64 ? 8 : 4;
  if (wire_type == varint || wire_type == delimited) {
    if (!header.ReadVarint64(&length)) return std::nullopt;
    if (wire_type == varint) length = 0;
  } else if (wire_type == group) {
    length = message.size() - header.CurrentPosition();
  } else if (wire_type != fixed64 && wire_type != fixed32) {
    return std::nullopt;
  }
  message = message.subspan(header.CurrentPosition());
  if (tag < 8 || length > message.size()) return std::nullopt;
  const Field field{static_cast<int>(tag / 8), wire_type, message.first(wire_type == delimited ? length : 0)};
  message = message.subspan(length);
  return field;
}

// Whether the bytes, read as a message, hold messages to this depth.
bool nests(Bytes bytes, int depth) {
  if (depth == 0) return true;
  while (const std::optional<Field> field = take_field(bytes)) {
    if (nests(field->payload, depth - 1)) return true;
  }
  return false;
}

class Parser {
 public:
  explicit Parser(TensorSources& sources) : sources_(sources) {}

  template <class Message>
  bool parse(Message& message, Bytes bytes) {
    const std::byte* pending = bytes.data();
    while (!bytes.empty()) {
      const std::byte* start = bytes.data();
      const std::optional<Field> field = take_field(bytes);
      if (!field) return false;
      if (field->payload.size() < large_field) continue;
      if (!merge(message, {pending, start})) return false;
      const std::optional<bool> entered = enter(message, *field);
      if (entered == false) return false;
      pending = entered ? bytes.data() : start;
    }
    return merge(message, {pending, bytes.data()});
  }

 private:
  static bool merge(google::protobuf::MessageLite& message, Bytes bytes) {
    if (bytes.size() > INT_MAX) return false;
    if (message.MergeFromString({reinterpret_cast<const char*>(bytes.data()), bytes.size()})) return true;
    // Protobuf does not say why it fails.
    const int limit = CodedInputStream::GetDefaultRecursionLimit();
    require(!nests(bytes, limit + 1), "its graphs or types are nested more than ", limit, " messages deep");
    return false;
  }

  // These give nothing for a field that protobuf should parse, else whether the field is valid.
  std::optional<bool> enter(onnx::ModelProto& model, const Field& field) {
    if (field.number != onnx::ModelProto::kGraphFieldNumber) return std::nullopt;
    return parse_graph(*model.mutable_graph(), field.payload);
  }

  std::optional<bool> enter(onnx::GraphProto& graph, const Field& field) {
    if (field.number == onnx::GraphProto::kNodeFieldNumber) return parse(*graph.add_node(), field.payload);
    if (field.number != onnx::GraphProto::kInitializerFieldNumber) return std::nullopt;
    return parse(*graph.add_initializer(), field.payload);
  }

  std::optional<bool> enter(onnx::NodeProto& node, const Field& field) {
    if (field.number != onnx::NodeProto::kAttributeFieldNumber) return std::nullopt;
    return parse(*node.add_attribute(), field.payload);
  }

  std::optional<bool> enter(onnx::AttributeProto& attribute, const Field& field) {
    if (field.number == onnx::AttributeProto::kTFieldNumber)
      return parse(*attribute.mutable_t(), field.payload);
    if (field.number != onnx::AttributeProto::kGFieldNumber) return std::nullopt;
    return parse_graph(*attribute.mutable_g(), field.payload);
  }

  std::optional<bool> enter(onnx::TensorProto& tensor, const Field& field) {
    if (field.number != onnx::TensorProto::kRawDataFieldNumber) return std::nullopt;
    tensor.clear_raw_data();
    sources_.raw_data[&tensor] = field.payload;
    return true;
  }

  bool parse_graph(onnx::GraphProto& graph, Bytes bytes) {
    require(++depth_ <= max_graph_depth, "its graphs are nested more than ", max_graph_depth, " deep");
    const bool valid = parse(graph, bytes);
    --depth_;
    return valid;
  }

  TensorSources& sources_;
  int depth_ = 0;
};

}  // namespace

bool parse_mapped(onnx::ModelProto& model, TensorSources& sources) {
  return Parser(sources).parse(model, sources.file->bytes());
}

bool begins_like_tensor(Bytes bytes) {
  std::optional<Field> field = take_field(bytes);
  while (field && field->number == onnx::TensorProto::kDimsFieldNumber) field = take_field(bytes);
  return field && field->number == onnx::TensorProto::kDataTypeFieldNumber && field->wire_type == varint;
}

}  // namespace onnxhone
