#include "importers/formats.h"

#include <array>
#include <filesystem>

#include <re2/re2.h>

#include "importers/mxnet/reader.h"
#include "importers/network.h"
#include "ir/onnx/text_syntax.h"
#include "ir/utf8.h"
#include "ir/wrong_files.h"

namespace onnxhone::importers {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 4> source_names{"tensorflow", "caffe", "mxnet", "onnx"};

[[noreturn]] void refuse_unfrozen(const std::string& path, std::string_view kind, std::string_view how) {
  fail(printable(path), " is ", kind, ", not a frozen graph. Freeze it in TensorFlow:\n", how,
       ", and save the graph with tf.io.write_graph.");
}

[[noreturn]] void refuse_saved_model(const std::string& path) {
  refuse_unfrozen(
      path, "a SavedModel",
      "call convert_variables_to_constants_v2 on tf.saved_model.load(FOLDER).signatures['serving_default']");
}

[[noreturn]] void refuse_keras(const std::string& path) {
  refuse_unfrozen(
      path, "a Keras model",
      "call convert_variables_to_constants_v2 on tf.function(model).get_concrete_function(INPUT_SPEC)");
}

[[noreturn]] void refuse_checkpoint(const std::string& path) {
  refuse_unfrozen(path, "a checkpoint of TensorFlow",
                  "restore it into its model, call tf.compat.v1.graph_util.convert_variables_to_constants");
}

// Empty for a binary file.
std::string text_at_start(std::string_view content) {
  if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff")) return as_utf8(content);
  const std::string_view head = content.substr(0, size_t{1} << 16);
  const auto is_legible = [](unsigned char letter) { return letter >= ' ' || std::isspace(letter); };
  return std::ranges::all_of(head, is_legible) ? as_utf8(head) : "";
}

// The first word or sign that is not in a comment.
std::string first_token(const std::string& text) {
  static const RE2 pattern(R"((?:\s|#[^\n]*\n|//[^\n]*\n|/\*(?s:.*?)\*/)*(\w+|[^\s#/]))", RE2::Latin1);
  std::string_view rest = text;
  std::string token;
  RE2::Consume(&rest, pattern, &token);
  return token;
}

std::optional<Format> recognize_text(const std::string& path, const std::string& text) {
  const std::string token = first_token(text);
  if (is_one_of(token, {"saved_model_schema_version", "meta_graphs"})) refuse_saved_model(path);
  if (token == "model_checkpoint_path") refuse_checkpoint(path);
  if (token == "{" && text.find("\"class_name\"") != std::string::npos) refuse_keras(path);
  if (token == "{") return Format{Source::mxnet, true};
  if (is_one_of(token, {"node", "versions", "library"})) return Format{Source::tensorflow, true};
  const bool is_caffe = is_one_of(
      token, {"name", "layer", "layers", "input", "input_dim", "input_shape", "state", "force_backward"});
  return is_caffe || path.ends_with(".prototxt") ? std::optional(Format{Source::caffe, true}) : std::nullopt;
}

// A message begins with the tag of its lowest field. In ONNX that is ir_version. In a GraphDef it is a node,
// which begins with its name. In a caffemodel it is the net's name or, with none, an input or a layer.
std::optional<Format> recognize_binary(const std::string& path, std::string_view bytes) {
  if (mxnet::begins_like_params(bytes)) return Format{.source = Source::mxnet, .holds_weights = true};
  const bool is_caffe_hdf5 = path.ends_with(".caffemodel.h5");
  const bool is_keras_archive =
      bytes.starts_with("PK\3\4") && bytes.substr(0, 4096).find("keras_version") != std::string_view::npos;
  if (is_keras_archive || path.ends_with(".keras") || (bytes.starts_with("\x89HDF") && !is_caffe_hdf5))
    refuse_keras(path);
  require(!is_caffe_hdf5, printable(path),
          " holds Caffe's weights in HDF5. Save them with net.save as a .caffemodel.");
  if (bytes.starts_with('\x08')) return Format{Source::onnx};
  const Format caffemodel{.source = Source::caffe, .holds_weights = true};
  if (bytes.starts_with("\xa2\x06") || bytes.starts_with('\x12') || bytes.starts_with('\x1a'))
    return caffemodel;
  if (!bytes.starts_with('\n')) return std::nullopt;
  size_t position = 1;
  while (position < bytes.size() && (bytes[position] & 0x80) != 0) ++position;
  const bool is_node = position + 1 < bytes.size() && bytes[position] != 0 && bytes[position + 1] == '\n';
  return is_node ? Format{Source::tensorflow} : caffemodel;
}

}  // namespace

std::string to_text(Source source) { return std::string(source_names[static_cast<size_t>(source)]); }

Source source_named(std::string_view name) {
  const auto* found = std::ranges::find(source_names, name);
  require(found != source_names.end(), "expected one of ", join(source_names, ", "), ", not ", quote(name),
          ".");
  return static_cast<Source>(found - source_names.begin());
}

std::optional<Format> recognize(const MappedFile& file) {
  refuse_failed_download(file, "a model");
  if (has_text_extension(file.path())) return Format{Source::onnx, true};
  const std::string text =
      in_context([&] { return printable(file.path()); }, [&] { return text_at_start(file.text()); });
  return text.empty() ? recognize_binary(file.path(), file.text()) : recognize_text(file.path(), text);
}

void refuse_bundles(const std::string& path) {
  const auto exists = [](const fs::path& file) {
    std::error_code ignored;
    return fs::is_regular_file(file, ignored);
  };
  const fs::path given = path;
  if (given.filename() == "saved_model.pb" || exists(given / "saved_model.pb") ||
      exists(given / "saved_model.pbtxt"))
    refuse_saved_model(path);
  const std::string extension = given.extension();
  const bool is_part = extension == ".meta" || extension == ".index" || extension.starts_with(".data-");
  if ((is_part && exists(given)) || exists(given / "checkpoint") ||
      (!exists(given) && exists(path + ".index")))
    refuse_checkpoint(path);
}

}  // namespace onnxhone::importers
