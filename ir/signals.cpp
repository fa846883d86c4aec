#include "ir/signals.h"

#include <array>

#include <sys/syscall.h>
#include <unistd.h>

#include "ir/error.h"

namespace onnxhone {
namespace {

// What terminals, supervisors and batch systems send to end a process.
constexpr std::array stop_requests{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

// As under nohup.
bool is_ignored(int number) {
  struct sigaction action{};
  return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void stop_in_main_thread(int number) {
  if (syscall(SYS_gettid) != getpid()) {
    syscall(SYS_tgkill, getpid(), getpid(), number);
    return;
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
  // The first process of a container outlives that.
  _exit(128 + number);
}

}  // namespace

SignalHold::SignalHold() {
  sigset_t held;
  sigemptyset(&held);
  for (const int number : stop_requests) sigaddset(&held, number);
  pthread_sigmask(SIG_BLOCK, &held, &former_);
}

SignalHold::~SignalHold() { pthread_sigmask(SIG_SETMASK, &former_, nullptr); }

void fail_if_interrupted() {
  sigset_t pending;
  sigpending(&pending);
  for (const int number : stop_requests)
    require(!sigismember(&pending, number) || is_ignored(number), "interrupted.");
}

void route_signals_to_main_thread() {
  struct sigaction action{};
  action.sa_handler = stop_in_main_thread;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  for (const int number : stop_requests) {
    if (!is_ignored(number)) sigaction(number, &action, nullptr);
  }
}

}  // namespace onnxhone
