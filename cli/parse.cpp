#include "cli/parse.h"

#include <sstream>

#include <CLI/CLI.hpp>

#include "cli/options.h"
#include "ir/error.h"

namespace onnxhone::cli {
namespace {

constexpr const char* program_epilogue = R"(Example:
  onnxhone optimize model.onnx -o optimized.onnx

`onnxhone COMMAND --help` describes a command.
Exit status: 0 done or equal, 1 different, 2 bad input or usage, 3 not checked.)";

void declare(CLI::App& app, const Option& option) {
  CLI::Option* declared = option.placeholder.empty() ? app.add_flag(option.names)->disable_flag_override()
                                                     : app.add_option(option.names);
  declared->description(option.help)->type_name(option.placeholder)->group(option.group);
  if (option.count == Option::Count::required) declared->required();
  if (option.count == Option::Count::repeated) declared->take_all();
  // In place of CLI11's "PATH REQUIRED", which an empty text would bring back.
  declared->option_text(declared->nonpositional() ? option.placeholder : " ");
  declared->each([take = option.take, name = declared->get_name()](const std::string& value) {
    in_context([&] { return name; }, [&] { take(value); });
  });
}

// As in "Usage: onnxhone run MODEL -o PATH [OPTIONS]".
std::string synopsis(const Usage& usage) {
  std::string line = "Usage: onnxhone " + usage.name;
  for (const Option& option : usage.options) {
    const bool is_required = option.count == Option::Count::required;
    if (!is_required && !option.names.starts_with('-')) line += " [" + option.names + ']';
    if (!is_required) continue;
    line += ' ' + option.names.substr(0, option.names.find(','));
    if (option.names.starts_with('-')) line += ' ' + option.placeholder;
  }
  return line + " [OPTIONS]";
}

void declare(CLI::App& program, Command& command, Invocation& invocation) {
  Usage usage = command.usage();
  const auto set_json_path = [&invocation](const std::string& text) {
    store_path(invocation.json_path)(text == "-" ? standard_output : text);
  };
  usage.options.push_back(
      {"--json", "FILE", "Write the report as JSON; - for standard output", set_json_path});
  CLI::App& app =
      *program.add_subcommand(usage.name, usage.summary)->group("Commands")->footer(usage.epilogue);
  app.usage(synopsis(usage))->get_help_ptr()->group("Options");
  for (const Option& option : usage.options) declare(app, option);
  app.callback([&] { invocation.command = &command; });
}

void set_up(CLI::App& program) {
  program.option_defaults()->group("Options");
  program.set_help_flag("-h,--help", "Show this help");
  program.set_version_flag("--version", "onnxhone " ONNXHONE_VERSION, "Show the version");
  program.usage("Usage: onnxhone COMMAND [OPTIONS]")->footer(program_epilogue)->require_subcommand(0, 1);
  const auto formatter = program.get_formatter();
  formatter->enable_footer_formatting(false);
  formatter->column_width(33);
  formatter->long_option_alignment_ratio(0.2F);
  formatter->label("POSITIONALS", "Arguments");
}

std::string command_names(const CLI::App& program) {
  std::vector<std::string> names;
  for (const CLI::App* app : program.get_subcommands(nullptr)) names.push_back(app->get_name());
  return join(names, ", ");
}

[[noreturn]] void refuse(const CLI::App& program, std::string_view cause) {
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  if (!chosen.empty()) fail(printable(cause), ". See `onnxhone ", chosen.front()->get_name(), " --help`.");
  const std::vector<std::string> unknown = program.remaining();
  fail(unknown.empty() ? printable(cause) : quote(unknown.front()) + " is not a command",
       ". The commands are: ", command_names(program), ". See `onnxhone --help`.");
}

}  // namespace

Invocation parse(std::span<const std::unique_ptr<Command>> commands, int argc, const char* const* argv) {
  CLI::App program("Optimizes ONNX models, and verifies the result on its own interpreter.", "onnxhone");
  set_up(program);
  Invocation invocation;
  for (const auto& command : commands) declare(program, *command, invocation);
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    program.exit(request, answer);
    return {.answer = answer.str()};
  } catch (const CLI::ParseError& error) {
    refuse(program, error.what());
  }
  if (!invocation.command) refuse(program, "no command is given");
  return invocation;
}

}  // namespace onnxhone::cli
