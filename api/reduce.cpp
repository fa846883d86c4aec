#include "api/reduce.h"

#include <filesystem>

#include "api/inputs.h"
#include "api/output_paths.h"
#include "api/stopwatch.h"
#include "interpreter/feeds.h"
#include "ir/clone.h"
#include "ir/load.h"
#include "ir/mapped_file.h"
#include "ir/save_within.h"
#include "ir/tensor_files.h"
#include "verify/generator.h"
#include "verify/reduce/command.h"
#include "verify/reduce/pair.h"
#include "verify/reduce/shell.h"

namespace onnxhone::api {
namespace {

namespace fs = std::filesystem;

// What the shell returns for a program that it cannot execute, or cannot find.
constexpr int not_executable = 126, not_found = 127;
// Without --timeout, a part may take this many times as long as the whole model, and these seconds more.
constexpr double slowest_ratio = 10, spare_seconds = 30;

// A path that begins with a dash would pass for a flag in the command that reproduces the fault.
fs::path result_folder(const std::string& path) {
  check_output_folder(path);
  return path.starts_with('-') ? "./" + path : path;
}

void check_apart(const fs::path& folder, const Model& model, const InputOptions& inputs) {
  Strings paths{inputs.bundle};
  for (const auto& [name, path] : inputs.files) paths.push_back(path);
  for (const auto& file : model.files) paths.push_back(file->path());
  std::error_code missing;
  const auto is_written = [&](const fs::path& place) {
    return fs::equivalent(place, folder, missing) ||
           fs::equivalent(place, folder / inputs_folder_name, missing);
  };
  for (const fs::path path : paths) {
    require(!is_written(path) && !is_written(fs::absolute(path, missing).parent_path()) &&
                !is_written(fs::canonical(path, missing).parent_path()),
            "the folder ", printable(folder.native()), " holds the input ", printable(path.native()),
            ". Name another folder with -o.");
  }
}

ReducedModel describe(const Model& before, const Model& after, const fs::path& path, int64_t bytes) {
  ReducedModel model{path, std::ssize(before.graph->nodes()), std::ssize(after.graph->nodes()), {}, bytes};
  for (const Node& node : after.graph->nodes()) model.operators.push_back(node.op_type());
  return model;
}

void write_command(Transaction& transaction, const fs::path& folder, const ReduceReport& report) {
  transaction.write(folder / "reproduce.sh", report.reproduce + '\n');
}

std::string verify_line(const fs::path& folder, const ReduceOptions& options) {
  Strings words{"onnxhone verify"};
  for (const char* name : {"a.onnx", "b.onnx"}) words.push_back(shell_word((folder / name).native()));
  words.push_back("--inputs " + shell_word((folder / inputs_folder_name).native()));
  if (options.rtol) words.push_back(text_of("--rtol ", *options.rtol));
  if (options.atol) words.push_back(text_of("--atol ", *options.atol));
  if (options.inputs.seed != 0) words.push_back(text_of("--seed ", options.inputs.seed));
  const double scale = static_cast<double>(options.limits.bytes) / default_verify_limits.bytes;
  if (scale > 1) words.push_back(text_of("--scale-limits ", scale));
  return join(words, " ");
}

// Inputs that the model runs on here or, if there are none, that fit its declarations.
std::vector<NamedDatum> inputs_for(const Model& model, const ReduceOptions& options, Strings& notes) {
  const InputSpec spec = read_inputs(model, options.inputs, notes);
  const onnxhone::RunOptions run_options{.threads = options.threads, .limits = options.limits};
  try {
    return generate_inputs(model, spec, run_options);
  } catch (const Error&) {
    return InputGenerator(model, spec, {}, options.limits.bytes).draw().feeds;
  }
}

// A folder of test data holds only the inputs that have no initializer.
Specimen whole_specimen(const Model& model, const std::vector<NamedDatum>& feeds) {
  Specimen whole{clone(model)};
  for (const Value* input : inputs_for(*model.graph, feeds)) {
    require(!input->initializer(), "the input ", quote(input->name),
            " has an initializer, which --command cannot override.");
  }
  for (const Value* input : model.graph->required_inputs())
    whole.inputs.push_back(*std::ranges::find(feeds, input->name, &NamedDatum::name));
  return whole;
}

Specimen trivial_specimen() {
  return {parse_model(R"(<ir_version: 7, opset_import: ["" : 13]>
                         trivial (float[1] x) => (float[1] y) { y = Identity(x) })"),
          {{"x", Tensor::list<float>({1})}}};
}

// On a line of its own, for the end of a message.
std::string last_words(std::string_view output) {
  output = output.substr(0, output.find_last_not_of(" \t\r\n") + 1);
  return output.empty() ? "" : "\nIts last line is " + quote(output.substr(output.rfind('\n') + 1));
}

class CommandReduction {
 public:
  CommandReduction(const Model& model, fs::path folder, const ReduceOptions& options)
      : model_(model), folder_(std::move(folder)), options_(options), command_(options.command) {}

  ReduceReport run() && {
    options_.announce("preparing inputs", 0);
    const Specimen whole = whole_specimen(model_, inputs_for(model_, options_, report_.notes));
    require(command_.can_take(whole),
            "{npz} holds only tensors, and the model has other inputs. Use {inputs}.");
    establish_failure(whole);
    options_.announce("tracing the model", 0);
    Trace trace(model_, whole.inputs, options_.threads, options_.limits);
    const bool reduced = reduce_model(
        trace, [&](const Specimen& part, double share_done) { return try_part(part, share_done); });
    if (!reduced) {
      report_.notes.emplace_back(
          "The model is left whole. Either the failure needs an unused input, weight or function, or the "
          "command does not fail every time.");
    } else if (is_same_failure(command_.run(trivial_specimen(), timeout_))) {
      report_.notes.emplace_back(
          "The command fails in the same way on a lone Identity node, so the result may not show your fault. "
          "Name the failure with --match.");
    }
    if (!trace.obstacle().empty()) {
      report_.notes.push_back(
          text_of("onnxhone cannot run the whole model (", trace.obstacle(),
                  "). Values after that are made up, and none of an unknown type was cut."));
    }
    return std::move(report_);
  }

 private:
  void establish_failure(const Specimen& whole) {
    options_.announce("running the command on the whole model", 0);
    const Stopwatch stopwatch;
    const CommandResult result = command_.run(whole, options_.timeout_seconds);
    timeout_ =
        options_.timeout_seconds.value_or(slowest_ratio * stopwatch.milliseconds() / 1e3 + spare_seconds);
    status_ = result.status;
    require(status_ != not_found && status_ != not_executable, "the command cannot be started.",
            last_words(result.output));
    require(status_ != 0, "the command succeeds on the whole model, so there is nothing to reduce. ",
            "It must show the fault by an exit status other than 0.");
    require(is_same_failure(result), "the command ends with ", result, ", but its output does not hold ",
            quote(options_.match), ".", last_words(result.output));
    report_.fault = to_text(result);
    report_.reproduce = command_.line_for(folder_);
    keep(whole, result);
  }

  bool is_same_failure(const CommandResult& result) const {
    return result.status == status_ && result.output.find(options_.match) != std::string::npos;
  }

  bool try_part(const Specimen& part, double share_done) {
    if (!command_.can_take(part)) return false;
    options_.announce(text_of("try ", ++report_.tries, ": ", part.model.graph->nodes().size(), " of ",
                              report_.models[0].nodes_after, " nodes"),
                      share_done);
    const CommandResult result = command_.run(part, timeout_);
    if (!is_same_failure(result)) return false;
    keep(part, result);
    return true;
  }

  void keep(const Specimen& part, const CommandResult& result) {
    Transaction transaction;
    for (const char* name : {"output.txt", "reproduce.sh"}) transaction.remove(folder_ / name);
    const int64_t bytes = command_.write(transaction, part, folder_);
    transaction.write(folder_ / "output.txt", result.output);
    write_command(transaction, folder_, report_);
    transaction.commit();
    report_.models = {describe(model_, part.model, folder_ / UserCommand::model_name, bytes)};
    report_.inputs = part.inputs;
  }

  const Model& model_;
  const fs::path folder_;
  const ReduceOptions& options_;
  const UserCommand command_;
  // Of the run on the whole model.
  std::optional<int> status_;
  double timeout_ = 0;
  ReduceReport report_;
};

}  // namespace

ReduceReport reduce_files(const std::string& original_path, const std::string& candidate_path,
                          const std::string& folder, const ReduceOptions& options) {
  const fs::path target = result_folder(folder);
  const Model original = load_model(original_path), candidate = load_model(candidate_path);
  check_apart(target, original, options.inputs);
  check_apart(target, candidate, {});
  ReduceReport report;
  ReducedPair pair = reduce_pair(original, candidate,
                                 options.with_inputs(read_inputs(original, options.inputs, report.notes)));
  Transaction transaction;
  // The models go first and come last, so that they never stand beside another pair's files.
  for (const char* name : {"a.onnx", "b.onnx", "reproduce.sh"}) transaction.remove(target / name);
  write_test_data(transaction, target / inputs_folder_name, *pair.original.graph, pair.inputs);
  const auto save = [&](const Model& before, Model& after, const fs::path& path) {
    after.had_external_data = false;
    report.models.push_back(describe(before, after, path, save_model_within(transaction, after, path).bytes));
  };
  save(original, pair.original, target / "a.onnx");
  save(candidate, pair.candidate, target / "b.onnx");
  report.inputs = std::move(pair.inputs);
  report.fault = pair.verification.reason.substr(0, pair.verification.reason.find('\n'));
  report.reproduce = verify_line(target, options);
  report.tries = pair.tries;
  write_command(transaction, target, report);
  transaction.commit();
  return report;
}

ReduceReport reduce_file(const std::string& model_path, const std::string& folder,
                         const ReduceOptions& options) {
  const fs::path target = result_folder(folder);
  const Model model = load_model(model_path);
  check_apart(target, model, options.inputs);
  return CommandReduction(model, target, options).run();
}

}  // namespace onnxhone::api
