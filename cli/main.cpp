#include <array>
#include <csignal>
#include <cstdio>
#include <new>

#include "cli/console.h"
#include "cli/lost_pages.h"
#include "cli/parse.h"
#include "ir/signals.h"

namespace onnxhone::cli {
namespace {

ExitStatus execute(int argc, const char* const* argv) {
  const std::array commands{optimize_command(), verify_command(),       reduce_command(), run_command(),
                            expose_command(),   infer_shapes_command(), rename_command(), extract_command(),
                            bench_command(),    inspect_command(),      rules_command(),  ops_command()};
  const Invocation invocation = parse(commands, argc, argv);
  if (!invocation.command) {
    Console().print(invocation.answer);
    return ExitStatus::done;
  }
  Console console(invocation.json_path, invocation.command->paths());
  return invocation.command->execute(console);
}

ExitStatus execute_or_explain(int argc, const char* const* argv) {
  try {
    const ExitStatus status = execute(argc, argv);
    require(!std::ferror(stdout), "cannot write to standard output.");
    return status;
  } catch (const Error& error) {
    Console().error(error.what());
  } catch (const std::bad_alloc&) {
    Console().error("out of memory.");
  } catch (const std::exception& error) {
    Console().error(
        text_of("internal fault: ", error.what(), "\nThis is a bug in onnxhone. Please report it."));
  }
  return ExitStatus::bad_input;
}

}  // namespace
}  // namespace onnxhone::cli

int main(int argc, char** argv) {
  onnxhone::route_signals_to_main_thread();
  onnxhone::cli::explain_lost_pages();
  // A write past `ulimit -f` then fails like any other. Unlike SIG_IGN, a handler does not pass to commands.
  std::signal(SIGXFSZ, [](int) {});
  return static_cast<int>(onnxhone::cli::execute_or_explain(argc, argv));
}
