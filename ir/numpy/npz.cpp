#include "ir/numpy/npz.h"

#include <array>
#include <deque>

#include <zip.h>

#include "ir/numpy/npy.h"
#include "ir/output_file.h"
#include "ir/wrong_files.h"

namespace onnxhone {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;
using Entry = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

constexpr std::string_view extension = ".npy";

Source own(zip_source_t* source) {
  if (!source) throw std::bad_alloc();
  return {source, zip_source_free};
}

Archive open_archive(const Source& source, int flags) {
  Archive archive(zip_open_from_source(source.get(), flags, nullptr), zip_discard);
  require(archive != nullptr, "it is not a .npz archive, or is truncated");
  // The archive has taken over our reference.
  zip_source_keep(source.get());
  return archive;
}

// Gives `consume` what `read` produces. False if that fails.
bool drain(FunctionRef<zip_int64_t(char*, size_t)> read, FunctionRef<void(std::string_view)> consume) {
  std::vector<char> buffer(1 << 16);
  zip_int64_t count = 0;
  while ((count = read(buffer.data(), buffer.size())) > 0)
    consume({buffer.data(), static_cast<size_t>(count)});
  return count == 0;
}

// The size that the archive states is not trusted.
std::string read_entry(zip_t* archive, size_t index) {
  const Entry entry(zip_fopen_index(archive, index, 0), zip_fclose);
  if (!entry) fail(zip_strerror(archive));
  std::string content;
  if (!drain([&](char* buffer, size_t size) { return zip_fread(entry.get(), buffer, size); },
             [&](std::string_view piece) { content += piece; })) {
    fail("it is corrupt (", zip_file_strerror(entry.get()), ")");
  }
  return content;
}

zip_buffer_fragment_t fragment(std::span<const std::byte> bytes) {
  return {reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(bytes.data())), bytes.size()};
}

// `array` must live until the archive is closed.
void add_entry(zip_t* archive, const std::string& name, const NpyFile& array) {
  require(name.find('\0') == std::string::npos && name.size() + extension.size() <= UINT16_MAX, "the name ",
          quote(name), " cannot be a key of a .npz archive. Write to a folder instead.");
  const std::array fragments{fragment(std::as_bytes(std::span(array.header))), fragment(array.data.bytes())};
  const Source source =
      own(zip_source_buffer_fragment_create(fragments.data(), fragments.size(), 0, nullptr));
  const zip_int64_t index =
      zip_file_add(archive, text_of(name, extension).c_str(), source.get(), ZIP_FL_OVERWRITE);
  if (index < 0) fail("cannot archive ", quote(name), ": ", zip_strerror(archive));
  zip_source_keep(source.get());
  zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  // 1 January 1980, so that the same arrays give the same bytes.
  zip_file_set_dostime(archive, index, 0, 1 << 5 | 1, 0);
}

}  // namespace

NpzFile::NpzFile(const std::string& path) : file_(path) {
  refuse_failed_download(file_, "a .npz archive");
  const Source source = own(zip_source_buffer_create(file_.bytes().data(), file_.bytes().size(), 0, nullptr));
  archive_ = in_context([&] { return printable(path); }, [&] { return open_archive(source, ZIP_RDONLY); });
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    const char* entry_name = zip_get_name(archive_.get(), index, ZIP_FL_ENC_RAW);
    std::string& name = names_.emplace_back(entry_name ? entry_name : "");
    if (name.ends_with(extension)) name.resize(name.size() - extension.size());
  }
}

Tensor NpzFile::read(size_t index, const Type& expected) const {
  return in_context(
      [&] { return text_of(printable(file_.path()), ": array ", quote(names_[index])); },
      [&] { return decode_npy(read_entry(archive_.get(), index), element_type_within(expected)); });
}

void encode_npz(std::span<const NamedDatum> data, OutputFile& file) {
  const Source source = own(zip_source_buffer_create(nullptr, 0, 0, nullptr));
  std::deque<NpyFile> arrays;
  Archive archive = open_archive(source, ZIP_TRUNCATE);
  zip_set_archive_flag(archive.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1);
  for (const auto& [name, datum] : data) {
    require(datum.is_tensor(), quote(name), " is ", datum,
            ", which a .npz archive cannot hold. Write to a folder instead.");
    add_entry(archive.get(), name, arrays.emplace_back(encode_npy(datum.tensor())));
  }
  // Closing frees the archive, unless it fails.
  zip_t* closing = archive.release();
  if (zip_close(closing) != 0) archive.reset(closing);
  const bool complete =
      !archive && zip_source_open(source.get()) == 0 &&
      drain([&](char* buffer, size_t size) { return zip_source_read(source.get(), buffer, size); },
            [&](std::string_view piece) { file.write(piece); });
  // The archive is made in memory, so nothing else can go wrong.
  if (!complete) throw std::bad_alloc();
}

}  // namespace onnxhone
