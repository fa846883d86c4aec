// Tells whether two models compute the same function, by running both. See docs/verification.md.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "verify/comparison.h"
#include "verify/inputs.h"
#include "verify/layers/report.h"

namespace onnxhone {

class Reference;

// Enough for any real model at small sizes.
inline constexpr RunLimits default_verify_limits{
    .multiply_adds = 1'000'000'000'000, .body_runs = 200'000, .bytes = int64_t{3} << 29};

struct VerifyOptions {
  InputSpec inputs;
  // 0 for all usable cores.
  int threads = 0;
  tuned::Isa isa = tuned::default_isa();
  // If either is set, NumPy's rule |candidate - original| <= atol + rtol * |original| takes the place of the
  // error ratio, with 0 for the other.
  std::optional<double> rtol, atol;
  // If set, the values within the graphs are compared too.
  std::optional<LayerOptions> layers;
  // Whether a difference is excused on inputs that take the original out of range: see `has_wild_values`.
  bool assumes_tame_values = false;
  // For each run.
  RunLimits limits = default_verify_limits;
  // If set, the original's runs come from here, and are not repeated on the same inputs. It must have the
  // same `run_options`.
  Reference* reference = nullptr;
  // Called as each run begins, with a few words on it and the share of the planned work that is done.
  std::function<void(std::string_view activity, double share_done)> progress;

  RunOptions run_options() const {
    return {.threads = threads, .isa = isa, .seed = inputs.seed, .limits = limits};
  }
  std::optional<Tolerance> tolerance() const {
    return rtol || atol ? std::optional(Tolerance{rtol.value_or(0), atol.value_or(0)}) : std::nullopt;
  }
};

enum class Verdict { equal, different, not_checked };

// "equal", "different" or "not_checked".
std::string to_text(Verdict verdict);

// How far the candidate's output is from the original's, at worst over all trials.
struct OutputError {
  std::string name;
  bool agrees = true;
  double max_absolute = 0;
  // `max_absolute` over the largest magnitude in the original's output.
  double max_relative = 0;
  // The candidate's RMS error over the original's, both against the original run in float64. Only where
  // that run was needed.
  std::optional<double> error_ratio;
};

// One set of inputs.
struct Trial {
  // As in: x float32[2,3], mask int64[2,5]
  std::string inputs;
  // Why it checked nothing. Empty if the outputs were compared.
  std::string skipped;
};

struct Verification {
  Verdict verdict = Verdict::not_checked;
  // Unless the verdict is `equal`: the cause in a line or two, with the flag that would help if there is one.
  std::string reason;
  // Whether made-up results stood in for nodes that we cannot run. A note names their operators.
  bool partial = false;
  // What qualifies the verdict, such as branches that no trial took.
  std::vector<std::string> notes;
  std::vector<Trial> trials;
  // In the order of the original's outputs. Empty if nothing was compared.
  std::vector<OutputError> outputs;
  // The largest among `outputs`.
  double max_absolute_error = 0, max_relative_error = 0;
  std::optional<double> error_ratio;
  // If they were asked for, and both models could be run.
  std::optional<LayerReport> layers;
  // If the verdict is `different`: the inputs that show it.
  std::vector<NamedDatum> witness;
};

// Fails only on options that do not fit the original: see `check_input_spec`. Interfaces that differ are
// `different`.
Verification verify(const Model& original, const Model& candidate, const VerifyOptions& options = {});

}  // namespace onnxhone
