#pragma once

#include <string>
#include <string_view>

#include "ir/model.h"

namespace onnxhone {

// Reads binary ONNX or, from a file named *.onnxtxt or *.onnxtext, ONNX's text syntax.
// Large weights stay in the file. Nodes are sorted if they need to be.
Model load_model(const std::string& path);

Model parse_model(std::string_view text);

}  // namespace onnxhone
