// From the IR to ONNX's protobuf messages.
#pragma once

#include "ir/model.h"
#include "ir/onnx/wire.h"

namespace onnx {
class TypeProto;
}  // namespace onnx

namespace onnxhone {

// Overwrites what `type` knows, and keeps the rest of `proto`, such as denotations. A size that has no
// name in the model is left open.
void encode_type(const Type& type, onnx::TypeProto& proto);

// Lays out an external data file.
struct DataLayout {
  struct Entry {
    int64_t offset;
    Tensor stored;
  };

  // The file's name, as the model gives it.
  std::string location;
  std::vector<Entry> entries;
  int64_t size = 0;
};

// A TensorProto with no name. If `layout` is given and the tensor is large, its elements are added there.
WireMessage encode_tensor(const Tensor& tensor, DataLayout* layout = nullptr);

WireMessage encode_model(const Model& model, DataLayout* layout = nullptr);

}  // namespace onnxhone
