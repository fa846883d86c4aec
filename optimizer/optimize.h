#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/model.h"

namespace onnxhone {

struct Rule;

// Before it, arithmetic broadcasts only where an attribute says so. Only cleaning rules allow for that.
inline constexpr int numpy_broadcasting_opset = 7;

// Tells a node from the others, whatever its name. A node of the given model has its position. A new node's
// follows from the rewrite that made it, so it is the same in a run that leaves out unrelated rewrites.
using Site = uint32_t;

// Keeps a rule from one node or, without a site, from all.
struct Ban {
  std::string rule;
  std::optional<Site> site;
};

struct OptimizerOptions {
  // The most bytes by which one rewrite may grow the file.
  int64_t max_growth = 1 << 20;
  // Make constants of the initializers that a caller could override.
  bool freeze_initializers = false;
  int threads = 0;
  // Null for the default rules.
  const std::vector<Rule>* rules = nullptr;
  std::vector<Ban> bans;
  // Stop after so many. They are the first of those that a whole run makes.
  size_t max_rewrites = SIZE_MAX;
  // Whether to fill `OptimizerResult::aliases`.
  bool trace_values = false;
};

struct Rewrite {
  std::string_view rule;
  // The node that the rule matched on.
  std::string node;
  Site site = 0;
};

// A rule that found its pattern in the final graph, and the condition that was not met.
struct NearMatch {
  std::string_view rule;
  std::string node;
  std::string reason;
  // The node itself, in the optimized model. Its names may have changed since `node` was written.
  const Node* subject = nullptr;
};

struct OptimizerResult {
  std::vector<Rewrite> log;
  std::vector<NearMatch> near_matches;
  // For each result of a node of the main graph whose content lives on under another name: that name.
  std::map<std::string, std::string> aliases;
  // Those that `freeze_initializers` would have made constants.
  int overridable_initializers = 0;
  // False if rules kept undoing each other until the rewriter gave up. The model is right all the same.
  bool converged = true;
  // Whether a rewrite was left out for the work, or the growth of the file, that all of them take together.
  bool ran_out_of_work = false, ran_out_of_growth = false;
};

// Rewrites the model until no rule applies, and leaves it ready to be saved.
OptimizerResult optimize(Model& model, const OptimizerOptions& options = {});

}  // namespace onnxhone
