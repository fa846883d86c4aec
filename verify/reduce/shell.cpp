#include "verify/reduce/shell.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <future>
#include <system_error>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ir/error.h"
#include "ir/signals.h"

namespace onnxhone {
namespace {

// `open` is the quotation mark that the text stands within.
std::string escaped(std::string_view text, char open) {
  std::string result;
  for (const char letter : text) {
    if (open == '\'' && letter == '\'') result += "'\\'";
    if (open == '"' && std::string_view("\"$\\`").find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

void check_call(int error) {
  require(error == 0, "cannot run the command: ", std::generic_category().message(error), ".");
}

// How to start a shell in the process group `group`, or in a new one if that is 0.
class Launch {
 public:
  explicit Launch(pid_t group) {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    // A SignalHold of ours must not bind the command.
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes_, &none);
    posix_spawnattr_setpgroup(&attributes_, group);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }

  void open(int stream, const std::string& path, int flags) {
    check_call(posix_spawn_file_actions_addopen(&actions_, stream, path.c_str(), flags, S_IRUSR | S_IWUSR));
  }
  void redirect(int stream, int to) { check_call(posix_spawn_file_actions_adddup2(&actions_, to, stream)); }

  pid_t start(std::string command) {
    std::string name = "sh", flag = "-c";
    const std::array<char*, 4> arguments{name.data(), flag.data(), command.data(), nullptr};
    pid_t process = 0;
    check_call(posix_spawn(&process, "/bin/sh", &actions_, &attributes_, arguments.data(), environ));
    return process;
  }

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

// A group of its own lets us stop all that a command has started, but hides it from Ctrl-C. So its leader is
// a shell that waits for the end of a pipe from this process, and then stops the group.
class ProcessGroup {
 public:
  ProcessGroup() {
    if (pipe2(pipe_.data(), O_CLOEXEC) != 0) check_call(errno);
    try {
      Launch launch(0);
      launch.redirect(STDIN_FILENO, pipe_[0]);
      leader_ = launch.start("read line; kill -s KILL 0");
    } catch (const Error&) {
      std::ranges::for_each(pipe_, close);
      throw;
    }
  }
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup() {
    stop();
    waitpid(leader_, nullptr, 0);
    std::ranges::for_each(pipe_, close);
  }

  pid_t id() const { return leader_; }
  void stop() const { kill(-leader_, SIGKILL); }

 private:
  std::array<int, 2> pipe_{};
  pid_t leader_ = 0;
};

int wait_for_exit(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0) {
    if (errno != EINTR) check_call(errno);
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool ends_in_time(const std::future<int>& status, std::optional<double> timeout_seconds) {
  const auto start = std::chrono::steady_clock::now();
  while (status.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
    fail_if_interrupted();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (timeout_seconds && elapsed.count() > *timeout_seconds) return false;
  }
  return true;
}

}  // namespace

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) || std::string_view("+,-./:@_").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return '\'' + escaped(text, '\'') + '\'';
}

std::string fill_in(std::string_view command, const std::map<std::string, std::string>& paths) {
  std::string result;
  char open = 0;
  while (!command.empty()) {
    const auto entry =
        std::ranges::find_if(paths, [&](const auto& path) { return command.starts_with(path.first); });
    if (entry != paths.end()) {
      result += open ? escaped(entry->second, open) : shell_word(entry->second);
      command.remove_prefix(entry->first.size());
      continue;
    }
    const char letter = command.front();
    if (letter == open) {
      open = 0;
    } else if (!open && (letter == '\'' || letter == '"')) {
      open = letter;
    }
    const std::string_view taken = command.substr(0, letter == '\\' && open != '\'' ? 2 : 1);
    result += taken;
    command.remove_prefix(taken.size());
  }
  return result;
}

std::optional<int> run_shell(const std::string& command, const std::string& log,
                             std::optional<double> timeout_seconds) {
  const ProcessGroup group;
  Launch launch(group.id());
  launch.open(STDIN_FILENO, "/dev/null", O_RDONLY);
  launch.open(STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC);
  launch.redirect(STDERR_FILENO, STDOUT_FILENO);
  const pid_t process = launch.start(command);
  std::future<int> status = std::async(std::launch::async, wait_for_exit, process);
  const auto stop = [&] {
    group.stop();
    // It may have left the group, as timeout(1) does.
    kill(-process, SIGKILL);
    kill(process, SIGKILL);
  };
  try {
    if (ends_in_time(status, timeout_seconds)) return status.get();
  } catch (const Error&) {
    if (status.valid()) stop();
    throw;
  }
  stop();
  return std::nullopt;
}

}  // namespace onnxhone
