// Finds a tensor's bytes in another file. The model names that file, so the name is not to be trusted.
#include <charconv>
#include <filesystem>

#include <onnx/onnx_pb.h>

#include "ir/folders.h"
#include "ir/mapped_file.h"
#include "ir/onnx/decode.h"
#include "ir/wrong_files.h"

namespace onnxhone {
namespace {

namespace fs = std::filesystem;

uint64_t parse_byte_count(const std::string& text) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  require(error == std::errc() && end == text.data() + text.size(), quote(text), " is not a number of bytes");
  return count;
}

bool stays_inside(const fs::path& relative) {
  return relative.is_relative() && !relative.empty() && *relative.begin() != "..";
}

// Empty if there is no such file.
fs::path real_path(const fs::path& path) {
  std::error_code missing;
  return fs::canonical(path, missing);
}

// The Hugging Face cache links REPO/snapshots/REVISION/.../NAME to REPO/blobs/HASH, for the model and its
// data alike. That may link on to blobs/XX/HASH beside REPO, a store that all repositories share.
bool is_cached_with(const fs::path& model, const fs::path& real_data) {
  if (real_data.parent_path() == real_path(model).parent_path()) return true;
  std::error_code no_link;
  const fs::path blob = fs::read_symlink(model, no_link);
  const fs::path blobs = real_path(model.parent_path() / blob.parent_path());
  if (no_link || blobs.filename() != "blobs") return false;
  const fs::path shared = blobs.parent_path().parent_path() / "blobs";
  return real_data.parent_path() == blobs || real_data.parent_path().parent_path() == shared;
}

std::string data_path(const fs::path& model, const std::string& location) {
  const std::string subject = "its data file " + quote(location);
  require(location.find('\0') == std::string::npos, subject, " has a zero byte in its name");
  require(stays_inside(fs::path(location).lexically_normal()), subject, " lies outside the model's folder");
  const fs::path path = model.parent_path() / location;
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  require(error != std::errc::no_such_file_or_directory || is_present(path), subject,
          " is missing. It belongs in the model's folder.");
  // Opening it will name the cause.
  if (error == std::errc::no_such_file_or_directory) return path;
  require(!error, subject, " cannot be read: ", error.message(), ".");
  require(stays_inside(real.lexically_relative(real_path(model.parent_path() / "."))) ||
              is_cached_with(model, real),
          subject, " links to a place outside the model's folder. If you trust it, copy it in.");
  return path;
}

}  // namespace

ExternalData find_external_data(const onnx::TensorProto& proto, int64_t size, TensorSources& sources) {
  require(sources.file != nullptr,
          "it has external data, which is only found from a model's file. Give the path, or load the data "
          "into the model");
  std::string location;
  uint64_t offset = 0;
  uint64_t length = size;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = parse_byte_count(entry.value());
    if (entry.key() == "length") length = parse_byte_count(entry.value());
  }
  require(!location.empty(), "its external data has no location");
  auto& file = sources.external[location];
  if (!file) {
    auto opened = std::make_shared<const MappedFile>(data_path(sources.file->path(), location));
    // Empty tensors may have an empty file.
    if (!opened->bytes().empty()) refuse_failed_download(*opened, "the data");
    file = std::move(opened);
  }
  const std::span<const std::byte> bytes = file->bytes();
  require(offset <= bytes.size() && length <= bytes.size() - offset, "its data file ", quote(location),
          " is too short: it has ", bytes.size(), " bytes, and the tensor takes ", length, " from offset ",
          offset);
  return {bytes.subspan(offset, length), file};
}

}  // namespace onnxhone
