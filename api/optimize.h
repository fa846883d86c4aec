#pragma once

#include "api/explanation.h"
#include "api/html/neighbourhood.h"
#include "api/options.h"
#include "api/repair.h"
#include "ir/save.h"
#include "ir/traversal.h"
#include "optimizer/optimize.h"
#include "verify/verify.h"

namespace onnxhone::api {

// The inputs are for the verification, but their `sizes` and `shapes` are also fixed in the result.
struct OptimizeOptions : CommonOptions {
  // Its `threads` gives way to that of these options. Its `rules`, if set, take the place of those chosen
  // here.
  OptimizerOptions optimizer;
  std::string profile = "default";
  // Names of rules or families. An empty `only` stands for all of the profile. `skip` also takes
  // RULE@SITE, for one node.
  Strings only, skip;
  bool explain = false;
  // Raise the model to this opset of ai.onnx before the rules run.
  std::optional<int> opset;
  // Give the result readable names, but with `keep_io` not its inputs and outputs.
  bool rename = false, keep_io = false;
  bool verify = true;
  // By input. Like the `shapes` of the inputs, but for the verification alone.
  std::map<std::string, Shape> trial_shapes;
  // Reject a result that could not be checked, as well as one that is different.
  bool require_verified = false;
  // If set, the values within the graphs are compared too. Its `aliases` come from the rewrites.
  std::optional<LayerOptions> layers;
  // For each run of the verification.
  RunLimits limits = default_verify_limits;
  // If the result is different, find the faulty rewrites and do without them.
  bool repair = true;
};

struct OptimizeReport {
  // Whether the result is handed out. One that is different never is.
  bool accepted = false;
  // Of the last result, if there were repairs. So are the counts below.
  Verification verification;
  RepairReport repair;
  // Only if a layer differs.
  std::optional<Neighbourhood> neighbourhood;
  OpCounts ops_before, ops_after;
  // How often each rule fired.
  std::map<std::string, int64_t> rewrites;
  std::string profile;
  // Only if it was asked for.
  std::optional<Explanation> explanation;
  // Only if the rules lower, as those of the NPU profile do.
  std::optional<std::vector<Leftover>> not_lowered;
  // Only if it was asked for. The old names are those that the result had without it.
  std::optional<Renaming> renaming;
  // Of the files that the model was loaded from.
  int64_t bytes_before = 0;
  // Set by `optimize_file`, if it wrote the result.
  std::optional<SavedModel> saved;
  double optimize_ms = 0;
  // Nothing if verification was turned off. It takes in the time of any repairs.
  std::optional<double> verify_ms;
  // Those of the verification too.
  Strings notes;
};

struct Optimized {
  // Nothing unless the report says `accepted`.
  std::optional<Model> model;
  OptimizeReport report;
};

// Optimizes the model, and verifies the result against it.
Optimized optimize(Model model, const OptimizeOptions& options = {});

// Notes in the report what it wrote.
void save_result(const Model& model, const std::string& path, const SaveOptions& options,
                 OptimizeReport& report);

// Writes the result if it is accepted. `output_path` may be `input_path`.
OptimizeReport optimize_file(const std::string& input_path, const std::string& output_path,
                             const OptimizeOptions& options = {}, const SaveOptions& save_options = {});

}  // namespace onnxhone::api
