#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace onnxhone {

// A whole file, mapped for reading.
class MappedFile {
 public:
  explicit MappedFile(std::string path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  const std::string& path() const { return path_; }
  std::span<const std::byte> bytes() const { return bytes_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }

  bool holds(std::span<const std::byte> part) const;
  // A new descriptor of the file, or -1 if its path no longer leads to it. None is kept open, since a model
  // may have more data files than a process has descriptors.
  int reopen() const;

 private:
  std::string path_;
  uint64_t device_ = 0, inode_ = 0;
  std::span<const std::byte> bytes_;
};

}  // namespace onnxhone
