#include "ir/numpy/npz.h"

#include <array>
#include <deque>
#include <map>

#include <zip.h>

#include "ir/numpy/npy.h"
#include "ir/output_file.h"
#include "ir/wrong_files.h"
#include "ir/wrong_tensor_files.h"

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

// Appends from `entry` until `content` has `size` bytes, or the entry ends. At its end the checksum is
// checked.
void read_up_to(const Entry& entry, size_t size, std::string& content) {
  const auto read = [&](char* buffer, size_t room) -> zip_int64_t {
    return content.size() < size ? zip_fread(entry.get(), buffer, std::min(room, size - content.size())) : 0;
  };
  if (!drain(read, [&](std::string_view piece) { content += piece; }))
    fail("it is corrupt (", zip_file_strerror(entry.get()), ")");
}

Entry open_entry(zip_t* archive, uint64_t index) {
  Entry entry(zip_fopen_index(archive, index, 0), zip_fclose);
  if (!entry) fail("it cannot be unpacked (", zip_strerror(archive), ")");
  return entry;
}

// An entry may inflate to any size, so no more is read than both the archive and the array's header declare.
std::string read_array(zip_t* archive, uint64_t index, size_t archive_size) {
  const Entry entry = open_entry(archive, index);
  std::string content;
  read_up_to(entry, max_npy_header_size, content);
  const size_t size = npy_file_size(content);
  zip_stat_t listed{};
  zip_stat_index(archive, index, 0, &listed);
  require(size <= listed.size, "it is truncated: it takes ", size, " bytes, and the archive lists ",
          listed.size);
  content.reserve(std::min(size, archive_size));
  read_up_to(entry, size + 1, content);
  require(content.size() <= size, "it is corrupt: it holds more than the ", size, " bytes that it declares");
  return content;
}

bool is_array(zip_t* archive, uint64_t index, std::string_view name) {
  // Beside each file, macOS packs its attributes under the same name with ._ before it.
  const bool may_be_attributes = name.substr(name.rfind('/') + 1).starts_with("._");
  if (name.ends_with(extension) && !may_be_attributes) return true;
  std::string start;
  read_up_to(open_entry(archive, index), npy_magic.size(), start);
  return start == npy_magic;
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
  try {
    in_context([&] { return printable(path); },
               [&] {
                 archive_ = open_archive(source, ZIP_RDONLY);
                 list_arrays();
               });
  } catch (const Error&) {
    refuse_other_tensor_formats(file_);
    throw;
  }
}

void NpzFile::list_arrays() {
  const zip_int64_t count = zip_get_num_entries(archive_.get(), 0);
  std::map<std::string_view, size_t> positions;
  for (zip_int64_t index = 0; index < count; ++index) {
    const char* entry_name = zip_get_name(archive_.get(), index, ZIP_FL_ENC_RAW);
    std::string_view name = entry_name ? entry_name : "";
    if (!is_array(archive_.get(), index, name)) continue;
    if (name.ends_with(extension)) name.remove_suffix(extension.size());
    const auto [position, is_new] = positions.try_emplace(name, names_.size());
    if (is_new) names_.emplace_back(name);
    entries_.resize(names_.size());
    entries_[position->second] = index;
  }
  require(count == 0 || !names_.empty(), "it is a zip archive with no .npy file in it. Unpack it first");
}

Tensor NpzFile::read(size_t index, const Type& expected) const {
  return in_context([&] { return text_of(printable(file_.path()), ": array ", quote(names_[index])); },
                    [&] {
                      return decode_npy(read_array(archive_.get(), entries_[index], file_.bytes().size()),
                                        element_type_within(expected));
                    });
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
