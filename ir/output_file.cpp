#include "ir/output_file.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/error.h"
#include "ir/mapped_file.h"
#include "ir/signals.h"
#include "ir/transaction.h"

namespace onnxhone {
namespace {

// The file is written in whole blocks, for which the system's cache takes large pages. That is twice as fast
// as sendfile or copy_file_range, which go by small ones. A block fits in the processor's cache.
constexpr size_t block_size = 512 << 10;
// A smaller part of a mapped file is not worth opening the file for.
constexpr size_t large_part = 16 << 10;

struct Descriptor {
  int number;

  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

}  // namespace

OutputFile::OutputFile(int descriptor, const std::string& path) : descriptor_(descriptor) {
  if (descriptor < 0) fail_to_write(path, errno);
  path_ = path;
  block_ = std::make_unique_for_overwrite<std::byte[]>(block_size);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const size_t count = std::min(bytes.size(), room().size());
    if (count == block_size) {
      write_through(bytes.first(count));
      size_ += count;
    } else {
      std::memcpy(room().data(), bytes.data(), count);
      advance(count);
    }
    bytes = bytes.subspan(count);
  }
}

void OutputFile::copy(const MappedFile& source, std::span<const std::byte> part) {
  if (part.size() < large_part) return write(part);
  const Descriptor input{source.reopen()};
  while (!part.empty()) {
    const ssize_t count = pread(input.number, room().data(), std::min(part.size(), room().size()),
                                part.data() - source.bytes().data());
    // The mapping holds what a file that was moved or replaced no longer gives.
    if (count <= 0) return write(part);
    advance(count);
    part = part.subspan(count);
  }
}

void OutputFile::finish(FunctionRef<void()> before_closing) {
  write_through({block_.get(), room().data()});
  before_closing();
  if (close(std::exchange(descriptor_, -1)) != 0) fail_to_write(path_, errno);
}

std::span<std::byte> OutputFile::room() const {
  return std::span(block_.get(), block_size).subspan(size_ % block_size);
}

void OutputFile::advance(size_t count) {
  size_ += count;
  if (size_ % block_size == 0) write_through({block_.get(), block_size});
}

void OutputFile::write_through(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    fail_if_interrupted();
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_to_write(path_, errno);
    if (written > 0) bytes = bytes.subspan(written);
  }
}

void write_file(const std::string& path, FileContent content) {
  if (is_stream(path)) {
    OutputFile stream(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), path);
    content(stream);
    return stream.finish();
  }
  Transaction transaction;
  transaction.write(path, content);
  transaction.commit();
}

void write_file(const std::string& path, std::string_view content) {
  write_file(path, [&](OutputFile& file) { file.write(content); });
}

// /dev/stdout is a link, and leads to a regular file if the output is redirected.
bool is_stream(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return false;
  return !S_ISREG(status.st_mode) || (path.starts_with("/dev/") && std::filesystem::is_symlink(path));
}

std::string temporary_path_beside(const std::string& path) {
  std::random_device random;
  return std::filesystem::path(path).replace_filename(text_of(".onnxhone-", random(), "-", random(), ".tmp"));
}

void fail_to_write(const std::string& path, int error) {
  const char* cause = std::strerror(error);
  if (error == ENOENT) cause = "its folder does not exist";
  if (error == EISDIR) cause = "it is a folder";
  if (error == ENOSPC) cause = "the disk is full";
  if (error == EFBIG) cause = "it is over the limit on the size of a file (see `ulimit -f`)";
  fail("cannot write ", printable(path), ": ", cause, ".");
}

}  // namespace onnxhone
