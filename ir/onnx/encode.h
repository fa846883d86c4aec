// From the IR to ONNX's protobuf messages.
#pragma once

#include "ir/attribute.h"

namespace onnx {
class TypeProto;
}  // namespace onnx

namespace onnxhone {

// Overwrites what `type` knows, and keeps the rest of `proto`, such as denotations. A size that has no
// name in the model is left open.
void encode_type(const Type& type, onnx::TypeProto& proto);

}  // namespace onnxhone
