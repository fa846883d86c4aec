#include "api/text/import.h"

#include "api/text/format.h"
#include "api/text/layers.h"
#include "api/text/optimization.h"
#include "api/text/verification.h"

namespace onnxhone::api {

std::string summary_of(const ImportReport& report, const std::string& output_path) {
  int64_t layers = 0;
  for (const auto& [op, count] : report.source_ops) layers += count;
  std::string text = text_of("translated ", counted(layers, "node"), " from ", report.from, "\n");
  if (report.against && report.against->verdict == Verdict::different) text += layer_table(*report.against);
  const OptimizeReport& optimization = report.optimization;
  if (report.was_optimized) return text + "\n" + summary_of(optimization, output_path);
  return optimization.saved && !output_path.empty() ? text + wrote(output_path, *optimization.saved) + "\n"
                                                    : text;
}

std::string full_text(const ImportReport& report, const std::string& output_path) {
  return summary_of(report, output_path) + note_lines(report.optimization.notes) + verdict_lines(report);
}

Strings warnings_of(const ImportReport& report) {
  Strings warnings = warnings_of(report.optimization);
  if (report.against && report.against->verdict != Verdict::equal && report.optimization.accepted)
    warnings.push_back("the translation could not be checked: " + report.against->reason);
  return warnings;
}

std::string rejection_of(const ImportReport& report) {
  if (!report.against || report.against->verdict == Verdict::equal || report.optimization.accepted)
    return rejection_of(report.optimization);
  return text_of(
      "the translation ",
      report.against->verdict == Verdict::different ? "differs from" : "could not be checked against",
      " the recording, and was not written: ", report.against->reason);
}

std::string verdict_lines(const ImportReport& report) {
  return (report.was_optimized ? "optimization " + verdict_line(report.optimization.verification) : "") +
         (report.against
              ? "translation " + verdict_line(*report.against)
              : "The translation itself was not checked. To do that, give --against outputs saved from the "
                "framework.\n");
}

}  // namespace onnxhone::api
