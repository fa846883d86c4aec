// A library for LD_PRELOAD that lets one of a program's changes to the file system go wrong.
//
//   FAULT_STEP=n      Which change, counted from 1. The line "fault at <call>" on standard error confirms it.
//   FAULT_SIGNAL=n    The signal that arrives just before it. Without one, the call fails as on a full disk.
//   FAULT_LASTS=1     All later changes fail too.
//   FAULT_READS=1     To open a file for reading counts as a step too.
//   FAULT_NO_LINKS=1  The file system has neither hard links nor O_TMPFILE, like FAT.
//
// The line "busy" tells that the program has met a lock.
#include <bitset>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

long setting(const char* name) {
  const char* text = std::getenv(name);
  return text ? std::strtol(text, nullptr, 10) : 0;
}

// The system gives a signal to any thread that does not block it, so this takes the one that is hardest on
// the program: not the one that writes.
void send(int number) {
  std::thread([number] {
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    std::raise(number);
  }).join();
}

bool fails(const char* call) {
  static long count = 0;
  const long step = setting("FAULT_STEP"), signal = setting("FAULT_SIGNAL");
  ++count;
  if (count < step || (count > step && !setting("FAULT_LASTS"))) return false;
  dprintf(STDERR_FILENO, "fault at %s\n", call);
  if (signal) send(static_cast<int>(signal));
  errno = ENOSPC;
  return !signal;
}

bool lacks_links() {
  errno = EOPNOTSUPP;
  return setting("FAULT_NO_LINKS");
}

// By descriptor.
std::bitset<1024> is_output;

// The commands that the program starts are left alone.
[[gnu::constructor]] void stay_in_this_process() { unsetenv("LD_PRELOAD"); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" {

int open(const char* path, int flags, ...) {
  if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_CREAT))
    return setting("FAULT_READS") && fails(path) ? -1 : syscall(SYS_openat, AT_FDCWD, path, flags);
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  if (((flags & O_TMPFILE) == O_TMPFILE && lacks_links()) || fails("open")) return -1;
  const int descriptor = syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  if (descriptor >= 0) is_output.set(descriptor);
  return descriptor;
}

ssize_t write(int descriptor, const void* data, size_t size) {
  return is_output.test(descriptor) && fails("write") ? -1 : syscall(SYS_write, descriptor, data, size);
}

// The descriptor is gone even if the call fails.
int close(int descriptor) {
  const int result = syscall(SYS_close, descriptor);
  if (result != 0 || !is_output.test(descriptor)) return result;
  is_output.reset(descriptor);
  return fails("close") ? -1 : 0;
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return lacks_links() || fails("link") ? -1 : syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int link(const char* from, const char* to) noexcept { return linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

int rename(const char* from, const char* to) noexcept {
  return fails("rename") ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char* path) noexcept {
  return access(path, F_OK) == 0 && fails("unlink") ? -1 : unlinkat(AT_FDCWD, path, 0);
}

int flock(int descriptor, int operation) noexcept {
  if (syscall(SYS_flock, descriptor, operation) == 0) return 0;
  const int error = errno;
  dprintf(STDERR_FILENO, "busy\n");
  errno = error;
  return -1;
}

int mkdir(const char* path, mode_t mode) noexcept {
  return fails("mkdir") ? -1 : mkdirat(AT_FDCWD, path, mode);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
