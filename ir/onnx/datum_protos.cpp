#include "ir/onnx/datum_protos.h"

// The generated header needs the macros of onnx_pb.h.
#include <onnx/onnx_pb.h>
// Keep this order.
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx-data.pb.h>

#include "ir/convert.h"
#include "ir/mapped_file.h"
#include "ir/onnx/decode.h"
#include "ir/onnx/encode.h"

namespace onnxhone {
namespace {

using onnx::MapProto;
using onnx::OptionalProto;
using onnx::SequenceProto;
using onnx::TensorProto;

const Type& content_of(const Type& type) {
  static const Type unknown;
  return type.content ? *type.content : unknown;
}

class Decoder {
 public:
  explicit Decoder(std::shared_ptr<const MappedFile> file) : sources_{.file = std::move(file)} {}

  Datum decode_file(const Type& type) {
    const std::string_view bytes = sources_.file->text();
    require(std::ssize(bytes) <= WireMessage::max_size, "a .pb file cannot be over 2 GB. Use .npy");
    // One message often parses as another, but then leaves fields unknown.
    const auto parses_as = [&](auto& proto) {
      return proto.ParseFromString(bytes) && proto.unknown_fields().empty();
    };
    if (type.kind == Type::Kind::optional) {
      OptionalProto proto;
      return parses_as(proto) ? decode(proto, type) : decode_file(*type.content);
    }
    if (type.kind == Type::Kind::sequence) {
      SequenceProto proto;
      require(parses_as(proto), "it is not a SequenceProto, or is truncated");
      return decode(proto, type);
    }
    if (type.kind == Type::Kind::map) {
      MapProto proto;
      require(parses_as(proto), "it is not a MapProto, or is truncated");
      return decode(proto, type);
    }
    TensorProto proto;
    require(proto.ParseFromString(bytes) && proto.has_data_type(),
            "it is neither a .npy file nor a TensorProto, or is truncated");
    return decode(proto, type);
  }

 private:
  Datum decode(TensorProto& proto, const Type& /*type*/) {
    const Tensor tensor = decode_tensor(proto, sources_);
    return converted(tensor, tensor.type());
  }

  Datum decode(SequenceProto& proto, const Type& type) {
    const Type& item_type = content_of(type);
    Sequence sequence;
    const auto add = [&](auto& items) {
      for (auto& item : items) sequence.items.push_back(decode(item, item_type));
    };
    add(*proto.mutable_tensor_values());
    add(*proto.mutable_sequence_values());
    add(*proto.mutable_map_values());
    add(*proto.mutable_optional_values());
    for (const auto& sparse : proto.sparse_tensor_values())
      sequence.items.emplace_back(decode_sparse_tensor(sparse, sources_));
    const Type first = sequence.items.empty() ? item_type : type_of(sequence.items.front());
    if (first.kind == Type::Kind::tensor) sequence.element_type = first.element;
    for (const Datum& item : sequence.items) {
      require(!item.is_tensor() || item.tensor().type() == sequence.element_type,
              "its sequence holds items of different types");
    }
    return sequence;
  }

  Datum decode(MapProto& proto, const Type& type) {
    const ElementType key_type = element_type_from_code(proto.key_type());
    const Tensor keys =
        key_type == ElementType::string
            ? Tensor::list(Strings(proto.string_keys().begin(), proto.string_keys().end()))
            : converted(Tensor::list(Ints(proto.keys().begin(), proto.keys().end())), key_type);
    const Datum listed = decode(*proto.mutable_values(), Type::sequence(content_of(type)));
    const auto& [value_type, items] = listed.sequence();
    require(std::ssize(items) == keys.size(), "its map has ", keys.size(), " keys and ", items.size(),
            " values");
    Tensor values(value_type, keys.shape());
    for (int64_t i = 0; i < keys.size(); ++i) {
      require(items[i].tensor().size() == 1, "the values of its map must be single elements, not ", items[i]);
      Tensor element = values.part(i, {});
      convert_into(items[i].tensor(), element);
    }
    return Map{keys, values};
  }

  Datum decode(OptionalProto& proto, const Type& type) {
    if (proto.has_tensor_value()) return decode(*proto.mutable_tensor_value(), content_of(type));
    if (proto.has_sequence_value()) return decode(*proto.mutable_sequence_value(), content_of(type));
    if (proto.has_map_value()) return decode(*proto.mutable_map_value(), content_of(type));
    if (proto.has_optional_value()) return decode(*proto.mutable_optional_value(), content_of(type));
    if (proto.has_sparse_tensor_value()) return decode_sparse_tensor(proto.sparse_tensor_value(), sources_);
    return {};
  }

  TensorSources sources_;
};

// SequenceProto and OptionalProto number their kinds of content alike, and the fields for them too.
SequenceProto::DataType kind_of(const Datum& datum, const Type& type) {
  if (type.kind == Type::Kind::optional || datum.is_nothing()) return SequenceProto::OPTIONAL;
  if (datum.is_sequence()) return SequenceProto::SEQUENCE;
  return datum.is_map() ? SequenceProto::MAP : SequenceProto::TENSOR;
}

WireMessage encode(const Datum& datum, const Type& type);

WireMessage encode_container(std::span<const Datum> items, const Type& item_type) {
  SequenceProto::DataType kind = SequenceProto::TENSOR;
  if (item_type.kind == Type::Kind::sequence) kind = SequenceProto::SEQUENCE;
  if (item_type.kind == Type::Kind::map) kind = SequenceProto::MAP;
  if (!items.empty()) kind = kind_of(items.front(), item_type);
  WireMessage message;
  message.add_integer(SequenceProto::kElemTypeFieldNumber, kind);
  const int field = SequenceProto::kTensorValuesFieldNumber + (kind - SequenceProto::TENSOR);
  for (const Datum& item : items) message.add_message(field, encode(item, item_type));
  return message;
}

WireMessage encode_map(const Map& map) {
  WireMessage message;
  message.add_integer(MapProto::kKeyTypeFieldNumber, static_cast<int>(map.keys.type()));
  if (map.keys.type() == ElementType::string) {
    for (const std::string& key : map.keys.values<std::string>())
      message.add_string(MapProto::kStringKeysFieldNumber, key);
  } else {
    for (const int64_t key : to_ints(map.keys)) message.add_integer(MapProto::kKeysFieldNumber, key);
  }
  std::vector<Datum> values;
  for (int64_t i = 0; i < map.values.size(); ++i) values.emplace_back(map.values.part(i, {}));
  message.add_message(MapProto::kValuesFieldNumber, encode_container(values, {}));
  return message;
}

WireMessage encode(const Datum& datum, const Type& type) {
  switch (kind_of(datum, type)) {
    case SequenceProto::OPTIONAL:
      return encode_container({&datum, datum.is_nothing() ? 0U : 1U}, content_of(type));
    case SequenceProto::SEQUENCE: return encode_container(datum.sequence().items, content_of(type));
    case SequenceProto::MAP: return encode_map(datum.map());
    default: return encode_tensor(datum.tensor());
  }
}

}  // namespace

Datum decode_datum(const std::shared_ptr<const MappedFile>& file, const Type& type) {
  return Decoder(file).decode_file(type);
}

std::string decode_datum_name(std::string_view message) {
  using google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(
      reinterpret_cast<const uint8_t*>(message.data()),
      static_cast<int>(std::min<size_t>(message.size(), WireMessage::max_size)));
  const auto is_text = [](uint32_t tag, int field) {
    return tag == WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
  };
  std::string name;
  while (const uint32_t tag = input.ReadTag()) {
    // No container has a field of this number.
    if (is_text(tag, TensorProto::kNameFieldNumber))
      return WireFormatLite::ReadBytes(&input, &name) ? name : "";
    const bool is_name = is_text(tag, SequenceProto::kNameFieldNumber);
    if (!(is_name ? WireFormatLite::ReadBytes(&input, &name) : WireFormatLite::SkipField(&input, tag)))
      return "";
  }
  // The containers have their name in the field in which a tensor may have its sizes, packed.
  const auto parses_as = [&](auto proto) {
    return proto.ParseFromString(message) && proto.unknown_fields().empty();
  };
  return !name.empty() && (parses_as(SequenceProto()) || parses_as(MapProto())) ? name : "";
}

WireMessage encode_datum(const NamedDatum& named, const Type& type) {
  WireMessage message = encode(named.datum, type);
  const bool is_tensor = kind_of(named.datum, type) == SequenceProto::TENSOR;
  message.add_unless_empty(
      is_tensor ? int{TensorProto::kNameFieldNumber} : int{SequenceProto::kNameFieldNumber}, named.name);
  require(message.size() <= WireMessage::max_size, quote(named.name),
          " is over 2 GB, which a .pb file cannot hold. Use .npz.");
  return message;
}

}  // namespace onnxhone
