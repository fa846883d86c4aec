#include "ir/output_file.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/error.h"
#include "ir/mapped_file.h"

namespace onnxhone {
namespace {

// Smaller pieces are gathered, to save system calls.
constexpr size_t large_piece = 64 << 10;

// /dev/stdout is a link, and leads to a regular file if the output is redirected.
bool is_stream(const std::string& path, const struct stat& status) {
  return !S_ISREG(status.st_mode) || (path.starts_with("/dev/") && std::filesystem::is_symlink(path));
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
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
  if (bytes.empty()) return;
  size_ += std::ssize(bytes);
  if (buffer_.size() + bytes.size() >= large_piece) flush();
  if (bytes.size() >= large_piece) return write_through(bytes);
  buffer_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void OutputFile::copy(const MappedFile& source, std::span<const std::byte> part) {
  if (part.size() < large_piece) return write(part);
  flush();
  if (const int input = source.reopen(); input >= 0) {
    off_t offset = part.data() - source.bytes().data();
    for (ssize_t sent = 0;
         !part.empty() && (sent = sendfile(descriptor_, input, &offset, part.size())) > 0;) {
      size_ += sent;
      part = part.subspan(sent);
    }
    close(input);
  }
  // What could not be sent is written, which also finds out why.
  write(part);
}

void OutputFile::finish() {
  if (descriptor_ < 0) return;
  flush();
  if (close(std::exchange(descriptor_, -1)) != 0) refuse(errno);
}

void OutputFile::commit_as(const std::string& path) {
  finish();
  if (!temporary_path_.empty() && rename(temporary_path_.c_str(), path.c_str()) != 0) refuse(errno);
  temporary_path_.clear();
}

void OutputFile::flush() {
  write_through(std::as_bytes(std::span(buffer_)));
  buffer_.clear();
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
