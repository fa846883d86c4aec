#pragma once

#include <string>
#include <string_view>

#include "ir/model.h"

namespace onnxhone {

// Reads binary ONNX or, from a file named *.onnxtxt or *.onnxtext, ONNX's text syntax.
// Large weights stay in the file. Nodes are sorted if they need to be.
Model load_model(const std::string& path);

// From binary ONNX in memory, which is copied. It cannot have external data.
Model deserialize_model(std::string_view bytes);

// From ONNX's text syntax.
Model parse_model(std::string_view text);

}  // namespace onnxhone
