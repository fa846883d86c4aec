#include "ir/mapped_file.h"

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/error.h"

namespace onnxhone {

MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
  const auto refuse = [&](int error) {
    fail("cannot read ", printable(path_), ": ", std::strerror(error), ".");
  };
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) refuse(errno);
  require(!S_ISDIR(status.st_mode), printable(path_), " is a folder, not a file.");
  require(S_ISREG(status.st_mode), printable(path_), " is not a regular file. Save its content to one.");
  device_ = status.st_dev;
  inode_ = status.st_ino;
  if (status.st_size == 0) return;

  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse(errno);
  const void* memory = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int error = errno;
  close(descriptor);
  if (memory == MAP_FAILED) refuse(error);
  bytes_ = {static_cast<const std::byte*>(memory), static_cast<size_t>(status.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

bool MappedFile::holds(std::span<const std::byte> part) const {
  return reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(bytes_.data()) <
         bytes_.size();
}

int MappedFile::reopen() const {
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return -1;
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_)
    return descriptor;
  close(descriptor);
  return -1;
}

}  // namespace onnxhone
