// The messages of .pb files: TensorProto, SequenceProto, MapProto and OptionalProto.
#pragma once

#include <memory>

#include "ir/onnx/wire.h"
#include "ir/type.h"

namespace onnxhone {

class MappedFile;

// `type` says which message the file holds.
Datum decode_datum(const std::shared_ptr<const MappedFile>& file, const Type& type);

// Empty if the message has no name, or is corrupt.
std::string decode_datum_name(std::string_view message);

// `type` says only where there is an optional, which a datum does not show.
WireMessage encode_datum(const NamedDatum& named, const Type& type);

}  // namespace onnxhone
