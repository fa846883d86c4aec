#include <onnx/onnx_pb.h>

#include "ir/onnx/decode.h"

namespace onnxhone {
namespace {

using Proto = onnx::AttributeProto;

Proto::AttributeType type_in_use(const Proto& proto) {
  if (proto.has_f()) return Proto::FLOAT;
  if (proto.has_i()) return Proto::INT;
  if (proto.has_s()) return Proto::STRING;
  if (proto.has_t()) return Proto::TENSOR;
  if (proto.has_g()) return Proto::GRAPH;
  if (proto.tensors_size() > 0) return Proto::TENSORS;
  if (proto.graphs_size() > 0) return Proto::GRAPHS;
  if (proto.floats_size() > 0) return Proto::FLOATS;
  if (proto.strings_size() > 0) return Proto::STRINGS;
  return proto.ints_size() > 0 ? Proto::INTS : Proto::UNDEFINED;
}

Attribute::Content decode_content(Proto& proto, TensorSources& sources, std::vector<Extras>& tensor_extras) {
  const auto tensor = [&](onnx::TensorProto& message) {
    Tensor decoded = decode_tensor(message, sources);
    tensor_extras.push_back(message.SerializeAsString());
    return decoded;
  };
  if (!proto.ref_attr_name().empty()) return Attribute::Reference{proto.ref_attr_name()};
  switch (proto.type()) {
    case Proto::INT: return proto.i();
    case Proto::FLOAT: return proto.f();
    case Proto::STRING: return proto.s();
    case Proto::INTS: return Ints(proto.ints().begin(), proto.ints().end());
    case Proto::FLOATS: return Floats(proto.floats().begin(), proto.floats().end());
    case Proto::STRINGS: return Strings(proto.strings().begin(), proto.strings().end());
    case Proto::TENSOR: return tensor(*proto.mutable_t());
    case Proto::TENSORS: {
      std::vector<Tensor> tensors;
      std::ranges::transform(*proto.mutable_tensors(), std::back_inserter(tensors), tensor);
      return tensors;
    }
    case Proto::GRAPH: return Attribute::Bodies{};
    case Proto::GRAPHS: return Attribute::Bodies{.count = proto.graphs_size(), .is_list = true};
    case Proto::SPARSE_TENSORS:
      for (auto& sparse : *proto.mutable_sparse_tensors()) embed_external_data(sparse, sources);
      return Attribute::Verbatim{};
    case Proto::SPARSE_TENSOR:
      embed_external_data(*proto.mutable_sparse_tensor(), sources);
      return Attribute::Verbatim{.dense = decode_sparse_tensor(proto.sparse_tensor(), sources)};
    case Proto::TYPE_PROTO: return Attribute::Verbatim{.type = decode_type(proto.tp())};
    default: return Attribute::Verbatim{};
  }
}

}  // namespace

void settle_type(Proto& proto) {
  if (proto.type() != Proto::UNDEFINED) return;
  if (const Proto::AttributeType type = type_in_use(proto); type != Proto::UNDEFINED) proto.set_type(type);
}

Attribute decode_attribute(Proto& proto, TensorSources& sources) {
  Attribute attribute{.name = proto.name()};
  attribute.content = decode_content(proto, sources, attribute.tensor_extras);
  if (!std::holds_alternative<Attribute::Reference>(attribute.content) &&
      !std::holds_alternative<Attribute::Verbatim>(attribute.content)) {
    proto.clear_type();
  }
  proto.clear_name();
  proto.clear_ref_attr_name();
  proto.clear_i();
  proto.clear_f();
  proto.clear_s();
  proto.clear_t();
  proto.clear_g();
  proto.clear_ints();
  proto.clear_floats();
  proto.clear_strings();
  proto.clear_tensors();
  proto.clear_graphs();
  attribute.extras = proto.SerializeAsString();
  return attribute;
}

}  // namespace onnxhone
