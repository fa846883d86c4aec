#include "ir/load.h"

#include <onnx/defs/parser.h>

#include "ir/mapped_file.h"
#include "ir/onnx/decode.h"

namespace onnxhone {
namespace {

template <class Message>
void parse_message(std::string_view text, Message& message) {
  const std::string terminated(text);
  onnx::OnnxParser parser(terminated.c_str());
  const auto status = parser.Parse(message);
  require(status.IsOK(), printable(status.ErrorMessage()));
}

}  // namespace

void parse_text(std::string_view text, onnx::ModelProto& model) { parse_message(text, model); }

void parse_text(std::string_view text, onnx::FunctionProto& function) { parse_message(text, function); }

Model parse_model(std::string_view text) {
  onnx::ModelProto proto;
  parse_text(text, proto);
  TensorSources none;
  return decode_model(proto, none);
}

Model load_model(const std::string& path) {
  TensorSources sources{.file = std::make_shared<const MappedFile>(path)};
  require(!sources.file->bytes().empty(), printable(path), " is empty.");
  return in_context([&] { return printable(path); },
                    [&] {
                      onnx::ModelProto proto;
                      if (path.ends_with(".onnxtxt") || path.ends_with(".onnxtext")) {
                        parse_text(sources.file->text(), proto);
                      } else {
                        require(parse_mapped(proto, sources) && proto.has_graph(),
                                "not an ONNX model, or truncated");
                      }
                      return decode_model(proto, sources);
                    });
}

}  // namespace onnxhone
