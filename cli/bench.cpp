#include "api/bench.h"

#include "api/json.h"
#include "cli/console.h"
#include "cli/format.h"
#include "cli/options.h"
#include "ir/load.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Example:
  onnxhone bench model.onnx --dim batch=1 --dim sequence=128 --threads 2)";

std::string summary(const api::BenchReport& report) {
  Table inputs("lll");
  add_data(inputs, "input", report.inputs);
  const double gigaflops = 2 * static_cast<double>(report.multiply_adds) / report.median_ms / 1e6;
  return text_of(inputs.text(), counted(report.runs, "run"), " on ", counted(report.threads, "thread"), " (",
                 report.instruction_set, "), after a first of ", format_duration(report.first_ms),
                 "\nmedian ", format_duration(report.median_ms), ", fastest ", format_duration(report.min_ms),
                 ", slowest ", format_duration(report.max_ms),
                 report.multiply_adds > 0 ? text_of(", ", format_number(gigaflops), " GFLOP/s") : "", "\n");
}

class Bench : public Command {
 public:
  Usage usage() override {
    return {"bench", "Time a model on the interpreter", epilogue,
            with_common_options(
                {required_path("MODEL", "The model to time", model_),
                 {"--runs", "N", "How many runs to time (as many as fit in 2 s, and at least 5)",
                  [this](const std::string& text) { options_.runs = parse_integer(text, 1, INT32_MAX); }}},
                options_)};
  }

  std::vector<std::string> paths() const override { return with_input_paths({model_}, options_); }

  ExitStatus execute(Console& console) override {
    options_.progress = console.progress();
    const api::BenchReport report = api::bench(load_model(model_), options_);
    console.notes(report.notes);
    console.print(summary(report));
    console.report(api::to_json(report));
    return ExitStatus::done;
  }

 private:
  std::string model_;
  api::BenchOptions options_;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace onnxhone::cli
