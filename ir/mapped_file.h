#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ir/tensor.h"

namespace onnxhone {

// A whole file, mapped for reading.
class MappedFile {
 public:
  explicit MappedFile(std::string path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  const std::string& path() const { return path_; }
  std::span<const std::byte> bytes() const { return bytes_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }
  // For a tensor that points into the file.
  const Tensor::Owner& owner() const { return owner_; }

  bool holds(std::span<const std::byte> part) const;
  // A new descriptor of the file, or -1 if its path no longer leads to it. None is kept open, since a model
  // may have more data files than a process has descriptors.
  int reopen() const;
  // Fails if the file has been written to since it was mapped, as the mapping shows such changes.
  void require_unchanged() const;

 private:
  std::string path_;
  uint64_t device_ = 0, inode_ = 0;
  int64_t modified_ns_ = 0;
  std::span<const std::byte> bytes_;
  Tensor::Owner owner_;
};

// Whether the elements lie in a file.
bool is_mapped(const Tensor& tensor);
// Takes the pages of a large mapped tensor out of this process's memory, until they are read again.
void release_pages(const Tensor& tensor);
// The file has no name, and goes with the last tensor in it. Nothing if it cannot be written.
std::optional<Tensor> copy_in_temporary_file(const Tensor& tensor);

}  // namespace onnxhone
