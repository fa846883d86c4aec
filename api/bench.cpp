#include "api/bench.h"

#include "api/inputs.h"
#include "api/node_timer.h"
#include "api/stopwatch.h"
#include "ir/function_ref.h"

namespace onnxhone::api {
namespace {

double share_done(const BenchOptions& options, double runs, double elapsed_ms) {
  constexpr double budget_ms = 2000, fewest_runs = 5, most_runs = 10'000;
  if (options.runs) return runs / *options.runs;
  return std::max(std::min(elapsed_ms / budget_ms, runs / fewest_runs), runs / most_runs);
}

void repeat(const BenchOptions& options, std::string_view activity, FunctionRef<void()> run) {
  const Stopwatch stopwatch;
  double done = 0;
  for (int64_t runs = 1; done < 1; ++runs) {
    options.announce(activity, done);
    run();
    done = share_done(options, runs, stopwatch.milliseconds());
  }
}

double time_run(Interpreter& interpreter, std::span<const NamedDatum> inputs) {
  const Stopwatch stopwatch;
  interpreter.run(inputs);
  return stopwatch.milliseconds();
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

void time_whole_runs(Interpreter& interpreter, const BenchOptions& options, BenchReport& report) {
  std::vector<double> times;
  repeat(options, "timing", [&] { times.push_back(time_run(interpreter, report.inputs)); });
  report.runs = static_cast<int>(times.size());
  report.median_ms = median(times);
  report.min_ms = std::ranges::min(times);
  report.max_ms = std::ranges::max(times);
}

void time_nodes(Interpreter& interpreter, NodeEfforts nodes, const BenchOptions& options,
                BenchReport& report) {
  NodeTimer timer;
  repeat(options, "timing each node", [&] {
    timer.begin_run();
    interpreter.run(report.inputs, &timer);
  });
  for (auto& [node, effort] : nodes) {
    effort.ms = median(timer.times_of(*node));
    report.nodes.push_back(std::move(effort));
  }
  std::ranges::stable_sort(report.nodes, std::greater(), &Effort::ms);
}

std::vector<OperatorEffort> by_operator(std::span<const NodeEffort> nodes) {
  std::vector<OperatorEffort> operators;
  for (const NodeEffort& node : nodes) {
    auto sum = std::ranges::find(operators, node.op_type, &OperatorEffort::op_type);
    if (sum == operators.end()) sum = operators.insert(sum, {Effort(), node.op_type});
    *sum += node;
    ++sum->nodes;
  }
  std::ranges::stable_sort(operators, std::greater(), &Effort::ms);
  return operators;
}

}  // namespace

BenchReport bench(const Model& model, const BenchOptions& options) {
  require(options.runs.value_or(1) > 0, "--runs must be 1 or more.");
  onnxhone::RunOptions run_options{
      .threads = options.threads, .float64 = options.float64, .seed = options.inputs.seed};
  BenchReport report{.threads = tuned::Team(options.threads).size(),
                     .instruction_set = std::string(name_of(run_options.isa))};
  options.announce("preparing inputs", 0);
  report.inputs = complete_inputs(model, options.inputs, run_options, report.notes);

  options.announce("warming up", 0);
  run_options.repeated = true;
  Interpreter interpreter(model, run_options);
  report.first_ms = time_run(interpreter, report.inputs);
  time_whole_runs(interpreter, options, report);

  options.announce("counting the work", 0);
  NodeEfforts nodes = count_work(model, interpreter, report.inputs);
  for (const auto& [node, effort] : nodes) report.multiply_adds += effort.multiply_adds;
  if (options.by_op) {
    time_nodes(interpreter, std::move(nodes), options, report);
    report.operators = by_operator(report.nodes);
  }
  return report;
}

}  // namespace onnxhone::api
