#include "api/bench.h"

#include "api/inputs.h"
#include "api/stopwatch.h"
#include "interpreter/interpreter.h"

namespace onnxhone::api {
namespace {

double share_done(const BenchOptions& options, double runs, double elapsed_ms) {
  constexpr double budget_ms = 2000, fewest_runs = 5, most_runs = 10'000;
  if (options.runs) return runs / *options.runs;
  return std::max(std::min(elapsed_ms / budget_ms, runs / fewest_runs), runs / most_runs);
}

double time_run(Interpreter& interpreter, std::span<const NamedDatum> inputs) {
  const Stopwatch stopwatch;
  interpreter.run(inputs);
  return stopwatch.milliseconds();
}

void summarize(std::vector<double> times, BenchReport& report) {
  std::ranges::sort(times);
  report.runs = static_cast<int>(times.size());
  report.median_ms = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  report.min_ms = times.front();
  report.max_ms = times.back();
}

}  // namespace

BenchReport bench(const Model& model, const BenchOptions& options) {
  require(options.runs.value_or(1) > 0, "--runs must be 1 or more.");
  onnxhone::RunOptions run_options{.threads = options.threads, .seed = options.inputs.seed};
  BenchReport report{.threads = tuned::Team(options.threads).size(),
                     .instruction_set = std::string(name_of(run_options.isa))};
  options.announce("preparing inputs", 0);
  report.inputs = complete_inputs(model, options.inputs, run_options, report.notes);

  options.announce("warming up", 0);
  run_options.repeated = true;
  Interpreter interpreter(model, run_options);
  report.first_ms = time_run(interpreter, report.inputs);
  report.multiply_adds = interpreter.multiply_adds();

  std::vector<double> times;
  const Stopwatch stopwatch;
  double done = 0;
  while (done < 1) {
    options.announce("timing", done);
    times.push_back(time_run(interpreter, report.inputs));
    done = share_done(options, times.size(), stopwatch.milliseconds());
  }
  summarize(std::move(times), report);
  return report;
}

}  // namespace onnxhone::api
