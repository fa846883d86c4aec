#include "api/text/verification.h"

#include "api/text/format.h"
#include "api/text/layers.h"

namespace onnxhone::api {
namespace {

std::string largest_error(const Verification& verification) {
  std::string absolute = "largest error " + format_number(verification.max_absolute_error);
  if (verification.max_absolute_error == 0) return absolute;
  const std::optional<double> ratio = verification.error_ratio;
  return text_of(absolute, " (relative ", format_number(verification.max_relative_error),
                 ratio ? ", error ratio " + format_number(*ratio) : "", ")");
}

std::string output_table(const Verification& verification) {
  if (verification.outputs.empty()) return "";
  Table table("lrrrl");
  table.add({"output", "largest error", "relative", "error ratio"});
  for (const OutputError& output : verification.outputs) {
    table.add({output.name, format_number(output.max_absolute), format_number(output.max_relative),
               output.error_ratio ? format_number(*output.error_ratio) : "-",
               output.agrees ? "" : "differs"});
  }
  return table.text() + '\n';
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

std::string summary_of(const Verification& verification) {
  return layer_table(verification) + output_table(verification) + verdict_line(verification) +
         (verification.reason.empty() ? "" : text_of("reason: ", verification.reason, "\n"));
}

std::string full_text(const Verification& verification) {
  return note_lines(verification.notes) + summary_of(verification);
}

}  // namespace onnxhone::api
