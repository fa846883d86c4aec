#include "api/reduce.h"

#include "api/json.h"
#include "api/text/format.h"
#include "cli/console.h"
#include "cli/options.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue =
    R"(In --command, {} stands for a model, {inputs} for a folder with its input_0.pb, ...,
and {npz} for the same inputs by name. The command shows the fault by its exit status.

Examples:
  onnxhone reduce model.onnx wrong.onnx -o report
  onnxhone reduce model.onnx --command './check {} {npz}' --match 'Bad axis' -o report)";

constexpr size_t max_listed_operators = 8;
constexpr int64_t max_timeout_seconds = 1'000'000;

std::string summary(const api::ReduceReport& report) {
  api::Table models("lrrl");
  for (const api::ReducedModel& model : report.models) {
    Strings operators = model.operators;
    if (operators.size() > max_listed_operators) {
      operators.resize(max_listed_operators);
      operators.emplace_back("...");
    }
    models.add({model.path, text_of(model.nodes_after, " of ", api::counted(model.nodes_before, "node")),
                api::format_bytes(model.bytes), join(operators, ", ")});
  }
  api::Table inputs("lll");
  api::add_data(inputs, "input", report.inputs);
  return text_of(models.text(), inputs.text(), "\nfault: ", report.fault, "\nreproduce: ", report.reproduce,
                 "\n");
}

class Reduce : public Command {
 public:
  Usage usage() override {
    const auto store_text = [](std::string& target) {
      return [&target](const std::string& text) {
        require(!text.empty(), "the text is empty.");
        target = text;
      };
    };
    const auto set_timeout = [this](const std::string& text) {
      const double seconds = parse_number(text);
      require(0 < seconds && seconds <= max_timeout_seconds, "expected more than 0 and at most ",
              max_timeout_seconds, " seconds, not ", quote(text), ".");
      options_.timeout_seconds = seconds;
    };
    return {
        "reduce", "Cut a fault down to the smallest graph that shows it", epilogue,
        with_common_options(
            {required_path("A", "The original, or the model that the command fails on", original_),
             {"B", "PATH", "A model that verifies as different from A", store_path(candidate_)},
             required_path("-o,--output", "The folder for the result", folder_),
             {"--command", "TEXT", "In place of B: a shell command that fails on A",
              store_text(options_.command)},
             {"--match", "TEXT", "Count only failures whose output holds this", store_text(options_.match)},
             {"--timeout", "SECONDS", "Stop a run of the command after this time", set_timeout},
             {"--layers", "", "With B: count a layer that differs even if no output does",
              [this](const std::string&) { options_.layers.emplace(); }},
             tolerance_option("--rtol", "With B: as for verify", options_.rtol),
             tolerance_option("--atol", "With B: as for verify", options_.atol),
             limits_option(options_.limits)},
            options_)};
  }

  std::vector<std::string> paths() const override {
    Strings own{original_, folder_};
    if (!candidate_.empty()) own.push_back(candidate_);
    for (const char* name : {"a.onnx", "b.onnx", "model.onnx", "inputs.npz", "output.txt", "reproduce.sh"})
      own.push_back(folder_ + '/' + name);
    return with_input_paths(std::move(own), options_);
  }

  ExitStatus execute(Console& console) override {
    const bool has_pair = !candidate_.empty();
    require(has_pair == options_.command.empty(), "give either a second model or --command",
            has_pair ? ", not both" : "", ". See `onnxhone reduce --help`.");
    require(!has_pair || (options_.match.empty() && !options_.timeout_seconds),
            "--match and --timeout go with --command, not with a second model.");
    require(has_pair || !(options_.layers || options_.rtol || options_.atol),
            "--layers, --rtol and --atol go with a second model, not with --command.");
    options_.progress = console.progress();
    const api::ReduceReport report = has_pair ? api::reduce_files(original_, candidate_, folder_, options_)
                                              : api::reduce_file(original_, folder_, options_);
    console.notes(report.notes);
    console.print(summary(report));
    console.report(api::to_json(report));
    return ExitStatus::done;
  }

 private:
  std::string original_, candidate_, folder_;
  api::ReduceOptions options_;
};

}  // namespace

std::unique_ptr<Command> reduce_command() { return std::make_unique<Reduce>(); }

}  // namespace onnxhone::cli
