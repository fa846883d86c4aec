#include "ir/load.h"

#include <onnx/onnx_pb.h>
#include <unistd.h>

#include "ir/calls.h"
#include "ir/mapped_file.h"
#include "ir/onnx/decode.h"
#include "ir/onnx/text_syntax.h"
#include "ir/outline.h"
#include "ir/wrong_files.h"

namespace onnxhone {
namespace {

void parse_binary(onnx::ModelProto& proto, TensorSources& sources) {
  const MappedFile& file = *sources.file;
  const std::string name = printable(file.path());
  const bool parses = in_context([&] { return to_text(name); }, [&] { return parse_mapped(proto, sources); });
  if (parses && proto.has_graph()) {
    // The imports follow the graph, so a file that is cut between the two still parses.
    require(proto.ir_version() < 3 || !proto.opset_import().empty(), name,
            " imports no opset: it is truncated, or was exported without one.");
    return;
  }
  refuse_other_formats(file);
  require(!begins_like_tensor(file.bytes()), name,
          " is a tensor, as in ONNX test data, not a model. Give the model in its place.");
  require(!parses, name, " holds no graph: it is not an ONNX model, or is truncated.");
  // The tag of ir_version, which writers put first.
  require(file.text().starts_with('\x08'), name, " is not an ONNX model.");
  fail(name, " is truncated or corrupt. Download or copy it again.");
}

// A save replaces the model before its data. So if the model is still there, the data that we mapped is its
// own.
void require_own_data(const Model& model, const MappedFile& file) {
  if (!model.had_external_data) return;
  const int descriptor = file.reopen();
  require(descriptor >= 0, printable(file.path()), " was replaced while it was being read. Try again.");
  close(descriptor);
}

Model decode_and_check(onnx::ModelProto& proto, TensorSources& sources) {
  // It decides the opset of an old model, and whether initializers are constants.
  require(proto.ir_version() > 0, "it states no ir_version");
  try {
    Model model = decode_model(proto, sources);
    check_calls(model);
    return model;
  } catch (const Unsupported& error) {
    if (proto.ir_version() <= onnx::IR_VERSION) throw;
    unsupported(error.what(), ". The model has IR version ", proto.ir_version(),
                ", and this version of onnxhone knows ", int{onnx::IR_VERSION}, ".");
  }
}

Model load(const std::string& path, TensorSources& sources) {
  sources.file = std::make_shared<const MappedFile>(path);
  refuse_failed_download(*sources.file, "a model");
  onnx::ModelProto proto;
  const auto name = [&] { return printable(path); };
  if (has_text_extension(path)) {
    in_context(name, [&] { parse_text(sources.file->text(), proto); });
  } else {
    parse_binary(proto, sources);
  }
  return in_context(name, [&] { return decode_and_check(proto, sources); });
}

}  // namespace

Model load_model(const std::string& path) {
  TensorSources sources;
  Model model = load(path, sources);
  require_own_data(model, *sources.file);
  return model;
}

Outline outline_of(Model model) {
  std::erase(model.files, nullptr);
  onnx::ModelProto header;
  if (!header.ParseFromString(model.extras)) throw std::logic_error("a model's extras do not parse");
  std::string producer = header.producer_name();
  if (!header.producer_version().empty()) producer += " " + header.producer_version();
  return {std::move(model), std::move(producer)};
}

Outline load_outline(const std::string& path) {
  TensorSources sources{.outline_only = true};
  Outline outline = outline_of(load(path, sources));
  outline.data_fault = std::move(sources.data_fault);
  return outline;
}

Model deserialize_model(std::string_view bytes) {
  onnx::ModelProto proto;
  require(bytes.size() <= INT32_MAX && proto.ParseFromString(bytes) && proto.has_graph(),
          "the bytes are not an ONNX model, or are truncated.");
  TensorSources none;
  return decode_model(proto, none);
}

Model parse_model(std::string_view text) {
  onnx::ModelProto proto;
  parse_text(text, proto);
  TensorSources none;
  return decode_model(proto, none);
}

}  // namespace onnxhone
