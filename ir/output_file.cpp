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

// /dev/stdout is a link, and leads to a regular file if the output is redirected.
bool is_stream(const std::string& path, const struct stat& status) {
  return !S_ISREG(status.st_mode) || (path.starts_with("/dev/") && std::filesystem::is_symlink(path));
}

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), block_(std::make_unique_for_overwrite<std::byte[]>(block_size)) {
  struct stat older{};
  const bool exists = stat(path_.c_str(), &older) == 0;
  if (exists && is_stream(path_, older)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    temporary_path_ = temporary_path_beside(path_);
    descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (exists && descriptor_ >= 0) fchmod(descriptor_, older.st_mode & 0777);
  }
  if (descriptor_ < 0) refuse(errno);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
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

void OutputFile::finish() {
  if (descriptor_ < 0) return;
  write_through({block_.get(), room().data()});
  if (close(std::exchange(descriptor_, -1)) != 0) refuse(errno);
}

void OutputFile::commit_as(const std::string& path) {
  finish();
  if (!temporary_path_.empty() && rename(temporary_path_.c_str(), path.c_str()) != 0) refuse(errno);
  temporary_path_.clear();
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
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) refuse(errno);
    if (written > 0) bytes = bytes.subspan(written);
  }
}

void OutputFile::refuse(int error) const {
  const char* cause = std::strerror(error);
  if (error == ENOENT) cause = "its folder does not exist";
  if (error == EISDIR) cause = "it is a folder";
  if (error == ENOSPC) cause = "the disk is full";
  fail("cannot write ", printable(path_), ": ", cause, ".");
}

std::string temporary_path_beside(const std::string& path) {
  std::random_device random;
  return std::filesystem::path(path).replace_filename(text_of(".onnxhone-", random(), "-", random(), ".tmp"));
}

void write_file(const std::string& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

}  // namespace onnxhone
