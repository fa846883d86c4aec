#include "cli/lost_pages.h"

#include <csignal>
#include <string_view>

#include <unistd.h>

#include "cli/command.h"

namespace onnxhone::cli {
namespace {

void on_bus_error(int number, siginfo_t* info, void* /*context*/) {
  if (info->si_code != BUS_ADRERR) {
    std::signal(number, SIG_DFL);
    std::raise(number);
    return;
  }
  constexpr std::string_view message =
      "error: an input file was truncated, or its disk failed, while it was being read. Try again.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(ExitStatus::bad_input));
}

}  // namespace

void explain_lost_pages() {
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace onnxhone::cli
