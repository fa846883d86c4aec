#include "cli/verdict.h"

#include "cli/format.h"

namespace onnxhone::cli {
namespace {

std::string largest_error(const Verification& verification) {
  std::string absolute = "largest error " + format_number(verification.max_absolute_error);
  if (verification.max_absolute_error == 0) return absolute;
  const std::optional<double> ratio = verification.error_ratio;
  return text_of(absolute, " (relative ", format_number(verification.max_relative_error),
                 ratio ? ", error ratio " + format_number(*ratio) : "", ")");
}

}  // namespace

std::string verdict_line(const Verification& verification) {
  if (verification.verdict == Verdict::not_checked) return "verdict: not checked\n";
  if (verification.verdict == Verdict::different) {
    // Outputs may also differ in type, shape or NaNs alone.
    return text_of("verdict: different",
                   verification.max_absolute_error > 0 ? ", " + largest_error(verification) : "", "\n");
  }
  const auto compared = std::ranges::count(verification.trials, "", &Trial::skipped);
  return text_of("verdict: equal", verification.partial ? " (partial check)" : "", " on ",
                 counted(compared, "set"), " of inputs, ", largest_error(verification), "\n");
}

ExitStatus exit_status(Verdict verdict) {
  if (verdict == Verdict::equal) return ExitStatus::done;
  return verdict == Verdict::different ? ExitStatus::different : ExitStatus::not_checked;
}

}  // namespace onnxhone::cli
