#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "ir/function_ref.h"

namespace onnxhone {

class MappedFile;

// A file that is being written. `write_file` and `Transaction` make them. An error names the file.
class OutputFile {
 public:
  // Takes over the descriptor. If that is negative, fails with the cause in errno.
  OutputFile(int descriptor, const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  // Writes `part`, which lies in `source`, without bringing its pages into this process.
  void copy(const MappedFile& source, std::span<const std::byte> part);
  // The bytes written so far.
  int64_t size() const { return size_; }

  // Ends the writing. `before_closing` finds the file complete.
  void finish(FunctionRef<void()> before_closing = [] {});

 private:
  // What is left of the block, and the step that takes `count` bytes of that as filled.
  std::span<std::byte> room() const;
  void advance(size_t count);
  void write_through(std::span<const std::byte> bytes);

  int descriptor_;
  std::string path_;
  std::unique_ptr<std::byte[]> block_;
  int64_t size_ = 0;
};

// Writes all that a file is to hold.
using FileContent = FunctionRef<void(OutputFile&)>;

// An older file of that name stays whole until the new one is complete, and a failure leaves nothing behind.
// A device or a pipe, such as /dev/stdout, is written directly.
void write_file(const std::string& path, FileContent content);
void write_file(const std::string& path, std::string_view content);

// Whether `path` leads to a device or a pipe.
bool is_stream(const std::string& path);

// A hidden name in the folder of `path` that no file has.
std::string temporary_path_beside(const std::string& path);

// `error` is a value of errno.
[[noreturn]] void fail_to_write(const std::string& path, int error);

}  // namespace onnxhone
