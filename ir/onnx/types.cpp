#include <onnx/onnx_pb.h>

#include "ir/limits.h"
#include "ir/onnx/decode.h"
#include "ir/onnx/encode.h"

namespace onnxhone {
namespace {

// Exporters write an open size as -1, or under a placeholder that they use for all open sizes alike.
Dim decode_dim(const onnx::TensorShapeProto::Dimension& proto) {
  if (proto.has_dim_value()) return proto.dim_value() >= 0 ? Dim(proto.dim_value()) : Dim::unknown();
  for (const std::string_view placeholder : {"", "?", "*", "-1", "None"}) {
    if (proto.dim_param() == placeholder) return Dim::unknown();
  }
  return Dim::symbol(proto.dim_param());
}

void encode_shape(const Dims& shape, onnx::TensorShapeProto& proto) {
  if (proto.dim_size() != std::ssize(shape)) proto.clear_dim();
  for (int axis = 0; const Dim& dim : shape) {
    auto& target = axis < proto.dim_size() ? *proto.mutable_dim(axis) : *proto.add_dim();
    ++axis;
    if (dim.is_constant()) {
      target.set_dim_value(*dim.constant());
    } else if (dim.is_nameable()) {
      target.set_dim_param(to_text(dim));
    } else if (decode_dim(target).is_known()) {
      target.clear_value();
    }
  }
}

}  // namespace

Type decode_type(const onnx::TypeProto& proto) {
  if (proto.has_sequence_type()) return Type::sequence(decode_type(proto.sequence_type().elem_type()));
  if (proto.has_optional_type()) return Type::optional(decode_type(proto.optional_type().elem_type()));
  if (proto.has_map_type()) {
    return Type::map(element_type_from_code(proto.map_type().key_type()),
                     decode_type(proto.map_type().value_type()));
  }
  if (!proto.has_tensor_type()) return {};
  Type type = Type::tensor(element_type_from_code(proto.tensor_type().elem_type()));
  if (proto.tensor_type().has_shape()) {
    check_rank(proto.tensor_type().shape().dim_size());
    std::ranges::transform(proto.tensor_type().shape().dim(), std::back_inserter(type.shape.emplace()),
                           decode_dim);
  }
  return type;
}

void encode_type(const Type& type, onnx::TypeProto& proto) {
  switch (type.kind) {
    case Type::Kind::unknown: return;
    case Type::Kind::sequence:
      return encode_type(*type.content, *proto.mutable_sequence_type()->mutable_elem_type());
    case Type::Kind::optional:
      return encode_type(*type.content, *proto.mutable_optional_type()->mutable_elem_type());
    case Type::Kind::map:
      proto.mutable_map_type()->set_key_type(static_cast<int>(type.element));
      return encode_type(*type.content, *proto.mutable_map_type()->mutable_value_type());
    case Type::Kind::tensor:
      onnx::TypeProto::Tensor& tensor = *proto.mutable_tensor_type();
      if (type.element != ElementType::undefined) tensor.set_elem_type(static_cast<int>(type.element));
      if (type.shape) encode_shape(*type.shape, *tensor.mutable_shape());
  }
}

}  // namespace onnxhone
