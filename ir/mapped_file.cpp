#include "ir/mapped_file.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/error.h"

namespace onnxhone {
namespace {

// Its type also marks an owner as a mapping of a file.
struct Unmap {
  size_t size;

  void operator()(const void* start) const { munmap(const_cast<void*>(start), size); }
};

// Null if it fails, with the cause in errno.
Tensor::Owner map_for_reading(int descriptor, size_t size) {
  const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  return start == MAP_FAILED ? nullptr : Tensor::Owner(start, Unmap{size});
}

int64_t modification_time(const struct stat& status) {
  return status.st_mtim.tv_sec * uint64_t{1'000'000'000} + status.st_mtim.tv_nsec;
}

[[noreturn]] void refuse(const std::string& path, int error) {
  std::error_code no_link;
  const std::string target = std::filesystem::read_symlink(path, no_link);
  require(error != ENOENT || no_link, printable(path), " is a broken link, to ", printable(target), ".");
  fail("cannot read ", printable(path), ": ", std::strerror(error), ".");
}

// /tmp comes last, since many systems keep it in memory.
int open_nameless_file() {
  for (const char* folder : std::initializer_list<const char*>{std::getenv("TMPDIR"), "/var/tmp", "/tmp"}) {
    if (!folder || *folder == '\0') continue;
    std::string path = text_of(folder, "/onnxhone-XXXXXX");
    if (const int descriptor = mkostemp(path.data(), O_CLOEXEC); descriptor >= 0) {
      unlink(path.c_str());
      return descriptor;
    }
  }
  return -1;
}

}  // namespace

MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) refuse(path_, errno);
  require(!S_ISDIR(status.st_mode), printable(path_), " is a folder, not a file.");
  require(S_ISREG(status.st_mode), printable(path_), " is not a regular file. Save its content to one.");

  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) refuse(path_, errno);
  // Another file may have taken the name meanwhile.
  const bool has_content = fstat(descriptor, &status) != 0 || status.st_size > 0;
  if (has_content) owner_ = map_for_reading(descriptor, status.st_size);
  const int error = errno;
  close(descriptor);
  if (has_content && !owner_) refuse(path_, error);
  device_ = status.st_dev;
  inode_ = status.st_ino;
  modified_ns_ = modification_time(status);
  bytes_ = {static_cast<const std::byte*>(owner_.get()), static_cast<size_t>(status.st_size)};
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

void MappedFile::require_unchanged() const {
  struct stat status{};
  // A file that was removed or replaced lives on in the mapping.
  if (stat(path_.c_str(), &status) != 0 || status.st_dev != device_ || status.st_ino != inode_) return;
  require(status.st_size == std::ssize(bytes_) && modification_time(status) == modified_ns_, printable(path_),
          " was changed while it was being read. Try again.");
}

bool is_mapped(const Tensor& tensor) { return std::get_deleter<Unmap>(tensor.owner()) != nullptr; }

void release_pages(const Tensor& tensor) {
  constexpr size_t worth_a_system_call = 64 << 10;
  const std::span<const std::byte> bytes = tensor.bytes();
  if (bytes.size() < worth_a_system_call || !is_mapped(tensor)) return;
  const size_t into_page = reinterpret_cast<uintptr_t>(bytes.data()) % getpagesize();
  madvise(const_cast<std::byte*>(bytes.data() - into_page), into_page + bytes.size(), MADV_DONTNEED);
}

std::optional<Tensor> copy_in_temporary_file(const Tensor& tensor) {
  const int descriptor = open_nameless_file();
  if (descriptor < 0) return std::nullopt;
  std::span<const std::byte> rest = tensor.bytes();
  for (ssize_t written = 0; !rest.empty() && (written = write(descriptor, rest.data(), rest.size())) > 0;)
    rest = rest.subspan(written);
  const Tensor::Owner owner = rest.empty() ? map_for_reading(descriptor, tensor.bytes().size()) : nullptr;
  close(descriptor);
  if (!owner) return std::nullopt;
  return Tensor(tensor.type(), tensor.shape(), owner.get(), owner);
}

}  // namespace onnxhone
