#include "api/bench.h"

#include <cmath>
#include <ranges>

#include "api/json.h"
#include "api/text/format.h"
#include "cli/console.h"
#include "cli/options.h"
#include "ir/load.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone bench model.onnx --dim batch=1 --dim sequence=128 --threads 2
  onnxhone bench model.onnx --by-op)";

// GFLOP/s where there are multiply-adds, else GB/s. Empty where there is nothing to count.
std::string rate(const api::Effort& effort) {
  const auto per_nanosecond = [&](double amount) { return api::format_number(amount / effort.ms / 1e6); };
  if (effort.ms <= 0) return "";
  if (effort.multiply_adds > 0) return per_nanosecond(2.0 * effort.multiply_adds) + " GFLOP/s";
  return effort.bytes > 0 ? per_nanosecond(effort.bytes) + " GB/s" : "";
}

std::string share(double part, double whole) {
  const int64_t thousandths = whole > 0 ? std::llround(1000 * part / whole) : 0;
  return text_of(thousandths / 10, ".", thousandths % 10, "%");
}

// The first inputs are the large ones. After them come biases, scales and the like.
std::string shapes(const api::NodeEffort& node) {
  const auto first = [](Strings types, size_t count) {
    if (types.size() > count) {
      types.resize(count);
      types.emplace_back("...");
    }
    return join(types, ", ");
  };
  return text_of(first(node.inputs, 2), " -> ", first(node.outputs, 1),
                 node.calls > 1 ? text_of(" (", node.calls, " calls)") : "");
}

std::string breakdown(const api::BenchReport& report) {
  constexpr size_t most_nodes = 10;
  double total_ms = 0;
  for (const api::OperatorEffort& op : report.operators) total_ms += op.ms;

  api::Table operators("lrrrr");
  operators.add({"operator", "nodes", "time", "share", "rate"});
  for (const api::OperatorEffort& op : report.operators)
    operators.add(
        {op.op_type, to_text(op.nodes), api::format_duration(op.ms), share(op.ms, total_ms), rate(op)});
  operators.add({"all", to_text(report.nodes.size()), api::format_duration(total_ms)});

  api::Table nodes("lrrrll");
  nodes.add({"operator", "time", "share", "rate", "name", "shapes"});
  for (const api::NodeEffort& node : report.nodes | std::views::take(most_nodes)) {
    nodes.add({node.op_type, api::format_duration(node.ms), share(node.ms, total_ms), rate(node),
               node.name.empty() ? "of " + quote(node.output) : node.name, shapes(node)});
  }
  return text_of("\n", operators.text(),
                 "Nodes that read only weights, and sums and clamps done within a product, take no time.\n",
                 "\nThe slowest nodes:\n", nodes.text());
}

std::string summary(const api::BenchReport& report) {
  api::Table inputs("lll");
  api::add_data(inputs, "input", report.inputs);
  const std::string speed = rate({.multiply_adds = report.multiply_adds, .ms = report.median_ms});
  return text_of(inputs.text(), api::counted(report.runs, "run"), " on ",
                 api::counted(report.threads, "thread"), " (", report.instruction_set, "), after a first of ",
                 api::format_duration(report.first_ms), "\nmedian ", api::format_duration(report.median_ms),
                 ", fastest ", api::format_duration(report.min_ms), ", slowest ",
                 api::format_duration(report.max_ms), speed.empty() ? "" : ", " + speed, "\n");
}

class Bench : public Command {
 public:
  Usage usage() override {
    return {"bench", "Time a model on the interpreter", epilogue,
            with_common_options(
                {required_path("MODEL", "The model to time", model_),
                 {"--runs", "N", "How many runs to time (as many as fit in 2 s, and at least 5)",
                  [this](const std::string& text) { options_.runs = parse_integer(text, 1, INT32_MAX); }},
                 flag("--by-op", "Show where the time goes, by operator and by node", options_.by_op),
                 precision_option(options_.float64)},
                options_)};
  }

  std::vector<std::string> paths() const override { return with_input_paths({model_}, options_); }

  ExitStatus execute(Console& console) override {
    options_.progress = console.progress();
    const api::BenchReport report = api::bench(load_model(model_), options_);
    console.notes(report.notes);
    console.print(summary(report));
    if (options_.by_op) console.print(breakdown(report));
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
