#include "api/optimize.h"

#include <utility>

#include "api/declarations.h"
#include "api/fixed_sizes.h"
#include "api/inputs.h"
#include "api/output_paths.h"
#include "api/stopwatch.h"
#include "api/totals.h"
#include "importers/legacy/detection_nodes.h"
#include "interpreter/feeds.h"
#include "ir/clone.h"
#include "ir/load.h"
#include "optimizer/selection.h"

namespace onnxhone::api {
namespace {

// The shares of the whole flow that are done when these steps begin.
constexpr double verifying_begins = 0.2, writing_begins = 0.9;

void check_none_is_frozen(const Model& model, const InputSpec& inputs) {
  for (const Value* input : inputs_for(*model.graph, inputs.feeds)) {
    require(!input->initializer(), "the input ", quote(input->name),
            " cannot be given, as --freeze-initializers makes it a constant.");
  }
}

// Adds to `bans` the entries of `skip` that are for one node.
Rules choose_rules(const OptimizeOptions& options, std::vector<Ban>& bans) {
  Strings skipped;
  for (const std::string& entry : options.skip) {
    Ban ban = parse_ban(entry);
    if (!ban.site) {
      skipped.push_back(entry);
      continue;
    }
    require(has_rule(options.optimizer.rules ? *options.optimizer.rules : all_rules(), ban.rule),
            "--skip: no rule is called ", quote(ban.rule), ". `onnxhone rules` lists them.");
    bans.push_back(std::move(ban));
  }
  return select_rules(profile_named(options.profile), options.only, skipped);
}

Candidate rewrite(Model model, const Recipe& recipe, const OptimizeOptions& options, OptimizeReport& report) {
  options.announce("optimizing", 0);
  const Stopwatch stopwatch;
  Candidate candidate = make_candidate(std::move(model), recipe);
  report.optimize_ms = stopwatch.milliseconds();
  return candidate;
}

void describe(const OptimizerResult& result, const OptimizeOptions& options, OptimizeReport& report) {
  for (const Rewrite& entry : result.log) ++report.rewrites[std::string(entry.rule)];
  if (options.explain) report.explanation = explain(result);
  if (const int count = result.overridable_initializers;
      count > 0 && !options.optimizer.freeze_initializers) {
    report.notes.push_back(
        text_of(count, count == 1 ? " initializer is also an input" : " initializers are also inputs",
                ", which a caller may override. If none does, --freeze-initializers would do more."));
  }
  if (!result.converged) report.notes.emplace_back("The rules did not settle, so a second run may do more.");
  if (result.ran_out_of_work)
    report.notes.emplace_back(
        "The folds reached the limit on their work in all, so a second run may do more.");
  if (result.ran_out_of_growth)
    report.notes.emplace_back(
        "The rewrites reached the limit on growth in all. A larger --max-growth would do more.");
}

onnxhone::VerifyOptions verify_options(InputSpec inputs, const OptimizeOptions& options) {
  const auto progress = [&options](std::string_view activity, double share_done) {
    options.announce(activity, verifying_begins + share_done * (writing_begins - verifying_begins));
  };
  onnxhone::VerifyOptions settings{.inputs = std::move(inputs),
                                   .threads = options.threads,
                                   .layers = options.layers,
                                   .limits = options.limits,
                                   .progress = progress};
  const Profile& profile = profile_named(options.profile);
  settings.assumes_tame_values = profile.assumes_tame_values;
  if (profile.accuracy == Accuracy::exact) settings.rtol = settings.atol = 0;
  return settings;
}

void check(const Model& original, Candidate& candidate, const Recipe& recipe,
           onnxhone::VerifyOptions settings, const OptimizeOptions& options, OptimizeReport& report) {
  const Stopwatch stopwatch;
  report.verification = verify_candidate(original, candidate, settings);
  const auto differs = [&] { return report.verification.verdict == Verdict::different; };
  // What follows was not planned, so the share stands still.
  if (differs() && settings.tolerance() && settings.isa != tuned::Isa::baseline) {
    // Folding uses these loops, also for what the original computes from shapes as it runs. Others may round
    // that another way.
    settings.isa = tuned::Isa::baseline;
    settings.progress = [&](std::string_view activity, double) {
      options.announce(activity, writing_begins);
    };
    report.verification = verify_candidate(original, candidate, settings);
  }
  if (options.repair && differs()) {
    settings.progress = [&](std::string_view, double) { options.announce("repairing", writing_begins); };
    report.repair = repair(original, recipe, settings, candidate, report.verification);
  }
  report.verify_ms = stopwatch.milliseconds();
  report.neighbourhood = neighbourhood_of(report.verification, original, &candidate.model);
}

}  // namespace

Optimized optimize(Model model, const OptimizeOptions& options) {
  require(options.verify || !options.require_verified,
          "--no-verify and --require-verified exclude each other.");
  require(options.verify || !options.layers, "--no-verify and --layers exclude each other.");
  require(options.rename || !options.keep_io, "--keep-io needs --rename. Without it, all names are kept.");
  Recipe recipe{.opset = options.opset, .optimizer = options.optimizer};
  if (options.rename) recipe.rename = {.keep_io = options.keep_io};
  recipe.optimizer.threads = options.threads;
  recipe.optimizer.trace_values = options.layers.has_value();
  const Rules rules = choose_rules(options, recipe.optimizer.bans);
  if (!recipe.optimizer.rules) recipe.optimizer.rules = &rules;
  OptimizeReport report{
      .ops_before = ops_of(model), .profile = options.profile, .bytes_before = file_bytes(model)};
  InputSpec inputs = read_inputs(model, options.inputs, report.notes);
  if (options.optimizer.freeze_initializers) check_none_is_frozen(model, inputs);
  note_lost_training_info(model, report.notes);
  if (const Strings ops = importers::legacy::importable_ops(model); !ops.empty()) {
    report.notes.push_back(text_of("Standard ONNX lacks ", join(ops, ", "),
                                   ". `onnxhone import` replaces such nodes by standard ones."));
  }
  if (takes_zero_for_open(*model.graph, inputs))
    report.notes.emplace_back(
        "The given inputs are not empty, so each size that is declared as 0 is now open.");
  const bool fixes_sizes = fix_sizes(model, inputs);
  if (!options.trial_shapes.empty()) {
    inputs.shapes.insert(options.trial_shapes.begin(), options.trial_shapes.end());
    check_input_spec(model, inputs);
  }

  Candidate candidate;
  if (options.verify) {
    // The copy is the one to change, so that the verdict covers the copying too.
    candidate = rewrite(clone(model), recipe, options, report);
    check(model, candidate, recipe, verify_options(std::move(inputs), options), options, report);
  } else {
    candidate = rewrite(std::move(model), recipe, options, report);
    report.verification.reason = "--no-verify was given.";
  }
  describe(candidate.result, options, report);
  report.notes.insert(report.notes.end(), report.verification.notes.begin(), report.verification.notes.end());
  if (fixes_sizes) declare_constant_output_sizes(candidate.model);
  report.ops_after = ops_of(candidate.model);
  report.not_lowered = leftovers_of(candidate.model, candidate.result, *recipe.optimizer.rules);
  if (report.not_lowered && candidate.model.graph->opsets().version() < numpy_broadcasting_opset) {
    report.notes.push_back(text_of("Nothing is lowered before opset ", numpy_broadcasting_opset,
                                   ". Raise the model with --opset."));
    report.not_lowered.reset();
  }
  report.renaming = std::move(candidate.renaming);

  const Verdict verdict = report.verification.verdict;
  report.accepted = options.require_verified ? verdict == Verdict::equal : verdict != Verdict::different;
  if (!report.accepted) return {.report = std::move(report)};
  return {.model = std::move(candidate.model), .report = std::move(report)};
}

void save_result(const Model& model, const std::string& path, const SaveOptions& options,
                 OptimizeReport& report) {
  report.saved = save_model(model, path, options);
  if (report.saved->data_path.empty() || options.external_data || model.had_external_data) return;
  report.notes.push_back(
      text_of("The result is over 2 GB, more than one ONNX file can hold, so its weights are in ",
              printable(report.saved->data_path), ". Keep the two files together."));
}

OptimizeReport optimize_file(const std::string& input_path, const std::string& output_path,
                             const OptimizeOptions& options, const SaveOptions& save_options) {
  check_output_file(output_path);
  check_spares_inputs("-o", output_path, options.inputs);
  auto [model, report] = optimize(load_model(input_path), options);
  if (!model) return report;
  options.announce("writing", writing_begins);
  save_result(*model, output_path, save_options, report);
  return report;
}

}  // namespace onnxhone::api
