#pragma once

#include <string>
#include <vector>

#include "ir/model.h"

namespace onnxhone {

struct Rule;

struct OptimizerOptions {
  // The most bytes by which one rewrite may grow the file.
  int64_t max_growth = 1 << 20;
  // Make constants of the initializers that a caller could override.
  bool freeze_initializers = false;
  int threads = 0;
  // Null for the default rules.
  const std::vector<Rule>* rules = nullptr;
};

struct Rewrite {
  // A value called `before` became one called `after`, with the same content.
  struct Alias {
    std::string before, after;
  };

  std::string_view rule;
  // The node that the rule matched on.
  std::string node;
  // A new value takes the name of the one it replaces, so only the other cases are listed.
  std::vector<Alias> aliases;
};

// A rule that found its pattern in the final graph, and the condition that was not met.
struct NearMatch {
  std::string_view rule;
  std::string node;
  std::string reason;
};

struct OptimizerResult {
  std::vector<Rewrite> log;
  std::vector<NearMatch> near_matches;
  // Those that `freeze_initializers` would have made constants.
  int overridable_initializers = 0;
  // False if rules kept undoing each other until the rewriter gave up. The model is right all the same.
  bool converged = true;
};

// Rewrites the model until no rule applies, and leaves it ready to be saved.
OptimizerResult optimize(Model& model, const OptimizerOptions& options = {});

}  // namespace onnxhone
