#include "ir/transaction.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <optional>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/error.h"
#include "ir/folders.h"

namespace onnxhone {
namespace {

namespace fs = std::filesystem;

// The permissions of the file that `path` leads to. Fails if it is something else, or no valid name.
std::optional<mode_t> older_permissions(const std::string& path) {
  struct stat older{};
  if (stat(path.c_str(), &older) != 0) {
    if (errno == ENAMETOOLONG) fail_to_write(path, errno);
    return std::nullopt;
  }
  if (S_ISDIR(older.st_mode)) fail_to_write(path, EISDIR);
  require(S_ISREG(older.st_mode), "cannot write ", printable(path), ": it is not a file.");
  return older.st_mode & 0777;
}

// Even a kill leaves nothing of a file that has no name. Negative where the system cannot make one, or could
// not name it later.
int open_nameless_beside(const std::string& path) {
  if (access("/proc/self/fd", X_OK) != 0) return -1;
  return open(fs::path(path).replace_filename(".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
}

// Some file systems have no hard links. An error names `path`.
void link_or_copy(const std::string& from, const std::string& to, const std::string& path) {
  if (link(from.c_str(), to.c_str()) == 0) return;
  std::error_code error;
  fs::copy(from, to, fs::copy_options::copy_symlinks, error);
  if (error) fail_to_write(path, error.value());
}

// An error names `path`.
int open_lock(const std::string& lock_path, const std::string& path) {
  constexpr int flags = O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  int descriptor = open(lock_path.c_str(), flags | O_RDWR, 0666);
  // It may be another user's. Only NFS needs it to be writable.
  if (descriptor < 0 && errno == EACCES) descriptor = open(lock_path.c_str(), flags | O_RDONLY, 0666);
  if (descriptor < 0) fail_to_write(path, errno);
  return descriptor;
}

bool is_named(int descriptor, const std::string& path) {
  struct stat opened{}, named{};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

Transaction::~Transaction() {
  while (taken_ > 0 && steps_[taken_ - 1].take_back()) --taken_;
  // What a step has displaced is kept if that could not be taken back.
  for (const Step& step : std::span(steps_).subspan(taken_)) {
    if (!step.older.empty()) unlink(step.older.c_str());
  }
  for (const std::string& draft : drafts_) unlink(draft.c_str());
  if (lock_descriptor_ >= 0) {
    unlink(lock_path_.c_str());
    close(lock_descriptor_);
  }
  for (; !folders_.empty(); folders_.pop_back()) rmdir(folders_.back().c_str());
}

// The lock is a file of its own, since the output is replaced, and its folder may be locked by our caller.
// Its holder removes it, so one who has waited must see that it still has the name.
void Transaction::lock(const std::string& path) {
  if (lock_descriptor_ >= 0) return;
  const size_t key = std::hash<std::string>()(fs::path(path).filename());
  lock_path_ = fs::path(path).replace_filename(text_of(".onnxhone-", key, ".lock"));
  while (true) {
    fail_if_interrupted();
    const int descriptor = open_lock(lock_path_, path);
    // A file system that has no locks must do without.
    const bool is_busy = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_busy && is_named(descriptor, lock_path_)) {
      lock_descriptor_ = descriptor;
      return;
    }
    close(descriptor);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void Transaction::make_folder(const std::string& path) {
  fs::path folder;
  for (const fs::path& part : fs::path(path)) {
    folder /= part;
    if (is_present(folder)) continue;
    if (mkdir(folder.c_str(), 0777) == 0) {
      folders_.push_back(folder);
    } else if (const int error = errno; error != EEXIST) {
      fail("cannot make the folder ", printable(path), ": ", std::strerror(error), ".");
    }
  }
}

std::string Transaction::draft(const std::string& path, FileContent content) {
  const std::optional<mode_t> permissions = older_permissions(path);
  std::string name = drafts_.emplace_back(temporary_path_beside(path));
  int descriptor = open_nameless_beside(path);
  const bool is_nameless = descriptor >= 0;
  if (!is_nameless) descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  OutputFile file(descriptor, path);
  if (permissions) fchmod(descriptor, *permissions);
  content(file);
  const std::string handle = text_of("/proc/self/fd/", descriptor);
  file.finish([&] {
    if (is_nameless && linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
      fail_to_write(path, errno);
  });
  return name;
}

std::string Transaction::duplicate(const std::string& draft, const std::string& path) {
  link_or_copy(draft, drafts_.emplace_back(temporary_path_beside(path)), path);
  return drafts_.back();
}

void Transaction::put(const std::string& draft, const std::string& path) { steps_.push_back({path, draft}); }

void Transaction::write(const std::string& path, std::string_view content) {
  write(path, [&](OutputFile& file) { file.write(content); });
}

void Transaction::remove(const std::string& path) {
  older_permissions(path);
  steps_.push_back({path});
}

void Transaction::commit() {
  fail_if_interrupted();
  for (; taken_ < steps_.size(); ++taken_) steps_[taken_].take(taken_ + 1 == steps_.size());
  taken_ = 0;
  folders_.clear();
}

void Transaction::Step::take(bool is_last) {
  const bool displaces = is_present(path);
  if (draft.empty()) {
    if (!displaces) return;
    older = temporary_path_beside(path);
    if (rename(path.c_str(), older.c_str()) != 0) fail_to_write(path, errno);
    return;
  }
  // The last step is never taken back.
  if (displaces && !is_last) {
    older = temporary_path_beside(path);
    link_or_copy(path, older, path);
  }
  if (rename(draft.c_str(), path.c_str()) != 0) fail_to_write(path, errno);
}

bool Transaction::Step::take_back() const {
  if (!older.empty()) return rename(older.c_str(), path.c_str()) == 0;
  return draft.empty() || unlink(path.c_str()) == 0;
}

}  // namespace onnxhone
