#include "api/optimize.h"

#include <utility>

#include "api/fixed_sizes.h"
#include "api/inputs.h"
#include "api/output_paths.h"
#include "api/stopwatch.h"
#include "interpreter/interpreter.h"
#include "ir/clone.h"
#include "ir/load.h"
#include "ir/mapped_file.h"
#include "optimizer/opset/raise.h"
#include "optimizer/selection.h"

namespace onnxhone::api {
namespace {

// The shares of the whole flow that are done when these steps begin.
constexpr double verifying_begins = 0.2, writing_begins = 0.9;

OpCounts ops_of(const Model& model) {
  OpCounts counts;
  count_ops(*model.graph, counts);
  for (const Function& function : model.functions) count_ops(*function.body, counts);
  return counts;
}

int64_t file_bytes(const Model& model) {
  int64_t bytes = 0;
  for (const auto& file : model.files) bytes += std::ssize(file->bytes());
  return bytes;
}

void check_none_is_frozen(const Model& model, const InputSpec& inputs) {
  for (const NamedDatum& feed : inputs.feeds) {
    require(!input_for(*model.graph, feed).initializer(), "the input ", quote(feed.name),
            " cannot be given, as --freeze-initializers makes it a constant.");
  }
}

void rewrite(Model& model, const Rules& rules, const OptimizeOptions& options, OptimizeReport& report) {
  options.announce("optimizing", 0);
  const Stopwatch stopwatch;
  if (options.opset) model = raise_opset(std::move(model), *options.opset);
  OptimizerOptions optimizer = options.optimizer;
  optimizer.threads = options.threads;
  if (!optimizer.rules) optimizer.rules = &rules;
  const OptimizerResult result = onnxhone::optimize(model, optimizer);
  report.optimize_ms = stopwatch.milliseconds();
  for (const Rewrite& entry : result.log) ++report.rewrites[std::string(entry.rule)];
  if (options.explain) report.explanation = explain(result);
  if (const int count = result.overridable_initializers; count > 0 && !optimizer.freeze_initializers) {
    report.notes.push_back(
        text_of(count, count == 1 ? " initializer is also an input" : " initializers are also inputs",
                ", which a caller may override. If none does, --freeze-initializers would do more."));
  }
  if (!result.converged) report.notes.emplace_back("The rules did not settle, so a second run may do more.");
}

void check(const Model& original, const Model& result, InputSpec inputs, const OptimizeOptions& options,
           OptimizeReport& report) {
  const auto progress = [&](std::string_view activity, double share_done) {
    options.announce(activity, verifying_begins + share_done * (writing_begins - verifying_begins));
  };
  VerifyOptions settings{.inputs = std::move(inputs), .threads = options.threads, .progress = progress};
  if (profile_named(options.profile).accuracy == Accuracy::exact) {
    settings.rtol = settings.atol = 0;
    // Folding uses these loops, also for what the original computes from shapes as it runs.
    settings.isa = tuned::Isa::baseline;
  }
  const Stopwatch stopwatch;
  report.verification = onnxhone::verify(original, result, settings);
  report.verify_ms = stopwatch.milliseconds();
  report.notes.insert(report.notes.end(), report.verification.notes.begin(), report.verification.notes.end());
}

}  // namespace

Optimized optimize(Model model, const OptimizeOptions& options) {
  require(options.verify || !options.require_verified,
          "--no-verify and --require-verified exclude each other.");
  const Rules rules = select_rules(profile_named(options.profile), options.only, options.skip);
  OptimizeReport report{
      .ops_before = ops_of(model), .profile = options.profile, .bytes_before = file_bytes(model)};
  InputSpec inputs = read_inputs(model, options.inputs, report.notes);
  if (options.optimizer.freeze_initializers) check_none_is_frozen(model, inputs);
  const bool fixes_sizes = fix_sizes(model, inputs);

  if (options.verify) {
    // The copy is the one to change, so that the verdict covers the copying too.
    const Model original = std::exchange(model, clone(model));
    rewrite(model, rules, options, report);
    check(original, model, std::move(inputs), options, report);
  } else {
    rewrite(model, rules, options, report);
    report.verification.reason = "--no-verify was given.";
  }
  if (fixes_sizes) declare_constant_output_sizes(model);
  report.ops_after = ops_of(model);

  const Verdict verdict = report.verification.verdict;
  report.accepted = options.require_verified ? verdict == Verdict::equal : verdict != Verdict::different;
  if (!report.accepted) return {.report = std::move(report)};
  return {.model = std::move(model), .report = std::move(report)};
}

OptimizeReport optimize_file(const std::string& input_path, const std::string& output_path,
                             const OptimizeOptions& options, const SaveOptions& save_options) {
  check_output_file(output_path);
  auto [model, report] = optimize(load_model(input_path), options);
  if (model) {
    options.announce("writing", writing_begins);
    report.saved = save_model(*model, output_path, save_options);
  }
  return report;
}

}  // namespace onnxhone::api
