// ONNX's text syntax. ir/load.h and ir/save.h have the entry points for whole models.
#pragma once

#include <string_view>

namespace onnx {
class FunctionProto;
class ModelProto;
}  // namespace onnx

namespace onnxhone {

inline bool has_text_extension(std::string_view path) {
  return path.ends_with(".onnxtxt") || path.ends_with(".onnxtext");
}

// Fails with the line and the cause.
void parse_text(std::string_view text, onnx::ModelProto& model);
void parse_text(std::string_view text, onnx::FunctionProto& function);

}  // namespace onnxhone
