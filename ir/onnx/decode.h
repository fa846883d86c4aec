// From ONNX's protobuf messages to the IR. Messages are taken apart on the way: what is left of each
// becomes its Extras.
#pragma once

#include <map>
#include <unordered_map>

#include "ir/model.h"

namespace onnx {
class AttributeProto;
class FunctionProto;
class ModelProto;
class SparseTensorProto;
class TensorProto;
class TypeProto;
}  // namespace onnx

namespace onnxhone {

// Where the elements of tensors lie when they are not in their messages.
struct TensorSources {
  // The model's file. Null for a model that has none; it then cannot have external data.
  std::shared_ptr<const MappedFile> file;
  // The raw_data that `parse_mapped` left in `file`.
  std::unordered_map<const onnx::TensorProto*, std::span<const std::byte>> raw_data;
  // The external data files opened so far, by location.
  std::map<std::string, std::shared_ptr<const MappedFile>> external;
  // For `load_outline`: see ir/outline.h.
  bool outline_only = false;
  std::string data_fault;
  // By their entries of external data, so that tensors that share their data still do.
  std::map<std::string, Tensor> stand_ins;
};

// Parses `sources.file`, but leaves each large raw_data where it is. False if it is no valid message.
bool parse_mapped(onnx::ModelProto& model, TensorSources& sources);
// Whether the bytes begin as a TensorProto does, with its sizes and its element type.
bool begins_like_tensor(std::span<const std::byte> bytes);

// The bytes of a tensor whose data_location is EXTERNAL, and the file that holds them.
struct ExternalData {
  std::span<const std::byte> bytes;
  std::shared_ptr<const MappedFile> file;
};
ExternalData find_external_data(const onnx::TensorProto& proto, int64_t size, TensorSources& sources);

// Leaves the name, the doc string and the metadata in `proto`.
Tensor decode_tensor(onnx::TensorProto& proto, TensorSources& sources);
Tensor decode_sparse_tensor(onnx::SparseTensorProto proto, TensorSources& sources);
// A sparse tensor is written back as it came, perhaps to another folder. So it must not refer to a file.
void embed_external_data(onnx::SparseTensorProto& sparse, TensorSources& sources);

Type decode_type(const onnx::TypeProto& proto);

// Files of IR version 1 do not state an attribute's type. This sets it by the field that is in use.
void settle_type(onnx::AttributeProto& proto);
// Graphs are the caller's to decode beforehand, and to number in the Attribute::Bodies that this gives.
Attribute decode_attribute(onnx::AttributeProto& proto, TensorSources& sources);

Function decode_function(onnx::FunctionProto& proto, TensorSources& sources);
Model decode_model(onnx::ModelProto& proto, TensorSources& sources);

}  // namespace onnxhone
