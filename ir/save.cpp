#include "ir/save.h"

#include <filesystem>

#include "ir/mapped_file.h"
#include "ir/onnx/encode.h"
#include "ir/onnx/text_syntax.h"
#include "ir/output_file.h"

namespace onnxhone {
namespace {

namespace fs = std::filesystem;

using Bytes = std::span<const std::byte>;

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

// Whether writing to `path` takes the place of the model's own file, and not merely of a link to it.
bool replaces_input(const Model& model, const fs::path& path) {
  if (model.files.empty()) return false;
  const fs::path input = model.files.front()->path();
  return input.filename() == path.filename() &&
         is_same_file(input.parent_path() / ".", path.parent_path() / ".");
}

void refuse_to_overwrite(const Model& model, size_t first_file, size_t end_file, const std::string& path) {
  for (size_t i = first_file; i < std::min(end_file, model.files.size()); ++i) {
    require(!is_same_file(model.files[i]->path(), path), "cannot overwrite ", printable(path),
            ": the input needs it. Choose another name for the output.");
  }
}

void write_tensor(OutputFile& file, const Model& model, const Tensor& tensor) {
  if (!is_mapped(tensor)) return file.write(tensor.bytes());
  const auto source = std::ranges::find(model.files, tensor.owner(), &MappedFile::owner);
  if (source != model.files.end()) return file.copy(**source, tensor.bytes());
  file.write(tensor.bytes());
  release_pages(tensor);
}

void write_message(OutputFile& file, const Model& model, const WireMessage& message) {
  require(message.size() <= WireMessage::max_size, "the model is over 2 GB even without its weights.");
  message.for_each_piece([&](Bytes piece) { file.write(piece); },
                         [&](const Tensor& tensor) { write_tensor(file, model, tensor); });
  file.finish();
}

void write_data(OutputFile& file, const Model& model, const DataLayout& layout) {
  for (const auto& [offset, stored] : layout.entries) {
    file.write(std::string(offset - file.size(), '\0'));
    write_tensor(file, model, stored);
  }
  file.finish();
}

// Two files cannot be replaced in one step. So the older model first gives way to one that finds the new data
// under an interim name. Whenever we are stopped, the model at `path` is whole and has its own data.
void replace_model_and_data(OutputFile& file, const std::string& path, const std::string& data_path,
                            const Model& model, const DataLayout& layout) {
  const std::string interim_path = temporary_path_beside(data_path);
  DataLayout interim_layout{.location = fs::path(interim_path).filename()};
  OutputFile interim_model(path);
  write_message(interim_model, model, encode_model(model, &interim_layout));
  OutputFile data(data_path);
  write_data(data, model, layout);
  data.commit_as(interim_path);
  std::error_code error;
  try {
    interim_model.commit();
  } catch (const Error&) {
    fs::remove(interim_path, error);
    throw;
  }
  fs::remove(data_path, error);
  fs::create_hard_link(interim_path, data_path, error);
  // Some file systems have no hard links.
  if (error) fs::rename(interim_path, data_path, error);
  require(!error, "cannot write ", printable(data_path), ": ", error.message(), ".");
  file.commit();
  fs::remove(interim_path, error);
}

SavedModel save_with_data(const Model& model, const std::string& path, const WireMessage& message,
                          const DataLayout& layout) {
  const std::string data_path = path + ".data";
  refuse_to_overwrite(model, 0, replaces_input(model, path) ? 1 : SIZE_MAX, data_path);
  std::error_code missing;
  const fs::file_status older = fs::status(path, missing);
  require(!fs::is_other(older), "cannot write ", printable(path),
          ": a model with external data needs a file.");
  require(!fs::is_other(fs::status(data_path, missing)), "cannot write ", printable(data_path),
          ": it is not a file.");
  OutputFile file(path);
  write_message(file, model, message);
  if (fs::exists(older)) {
    replace_model_and_data(file, path, data_path, model, layout);
  } else {
    OutputFile data(data_path);
    write_data(data, model, layout);
    data.commit();
    file.commit();
  }
  return {message.size() + layout.size, data_path};
}

}  // namespace

SavedModel save_model(const Model& model, const std::string& path, const SaveOptions& options) {
  refuse_to_overwrite(model, 1, SIZE_MAX, path);
  if (has_text_extension(path)) {
    require(!options.external_data, "cannot write ", printable(path), ": ONNX text has no external data.");
    const std::string text = print_model(model);
    write_file(path, text);
    return {std::ssize(text)};
  }
  bool external = options.external_data || model.had_external_data;
  WireMessage message = external ? WireMessage() : encode_model(model);
  external = external || message.size() > WireMessage::max_size;
  DataLayout layout{.location = fs::path(path).filename().native() + ".data"};
  if (external) message = encode_model(model, &layout);
  if (!layout.entries.empty()) return save_with_data(model, path, message, layout);
  OutputFile file(path);
  write_message(file, model, message);
  file.commit();
  return {message.size()};
}

std::string serialize_model(const Model& model) {
  const WireMessage message = encode_model(model);
  require(message.size() <= WireMessage::max_size, "the model is over 2 GB, and needs external data.");
  return message.to_string();
}

}  // namespace onnxhone
