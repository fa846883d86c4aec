#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace onnxhone {

class MappedFile;

// A file that is written under a temporary name and takes its own only in `commit`. Until then an older file
// of that name stays whole, and destroying this object leaves nothing behind. An error names the file.
// A device or a pipe, such as /dev/stdout, is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  // Writes `part`, which lies in `source`, without bringing its pages into this process.
  void copy(const MappedFile& source, std::span<const std::byte> part);
  // The bytes written so far.
  int64_t size() const { return size_; }

  // Ends the writing, so that only the renaming is left to fail. `commit` does this if it is still to do.
  void finish();
  void commit() { commit_as(path_); }
  // Under another name in the same folder.
  void commit_as(const std::string& path);

 private:
  // What is left of the block, and the step that takes `count` bytes of that as filled.
  std::span<std::byte> room() const;
  void advance(size_t count);
  void write_through(std::span<const std::byte> bytes);
  [[noreturn]] void refuse(int error) const;

  std::string path_;
  // Empty if the file is written directly, or has been renamed.
  std::string temporary_path_;
  int descriptor_ = -1;
  std::unique_ptr<std::byte[]> block_;
  int64_t size_ = 0;
};

// A hidden name in the folder of `path` that no file has.
std::string temporary_path_beside(const std::string& path);

void write_file(const std::string& path, std::string_view content);

}  // namespace onnxhone
