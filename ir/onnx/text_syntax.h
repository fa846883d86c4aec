// ONNX's text syntax. ir/load.h and ir/save.h have the entry points for whole models.
#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

namespace onnx {
class FunctionProto;
class ModelProto;
}  // namespace onnx

namespace onnxhone {

// In any letter case.
inline bool has_text_extension(std::string_view path) {
  const std::string_view extension = path.substr(std::min(path.rfind('.'), path.size()));
  const auto is = [&](std::string_view wanted) {
    return std::ranges::equal(extension, wanted, {},
                              [](unsigned char letter) { return std::tolower(letter); });
  };
  return is(".onnxtxt") || is(".onnxtext");
}

// Fails with the line and the cause.
void parse_text(std::string_view text, onnx::ModelProto& model);
void parse_text(std::string_view text, onnx::FunctionProto& function);

}  // namespace onnxhone
