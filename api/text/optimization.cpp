#include "api/text/optimization.h"

#include "api/text/explanation.h"
#include "api/text/format.h"
#include "api/text/layers.h"
#include "api/text/verification.h"

namespace onnxhone::api {
namespace {

struct Tally {
  int64_t before = 0, after = 0;

  void add(const Tally& other) {
    before += other.before;
    after += other.after;
  }
};

// A row for each operator whose count changed, and one for all the others.
std::string comparison(const OptimizeReport& report) {
  std::map<std::string, Tally> tallies;
  for (const auto& [op, count] : report.ops_before) tallies[op].before = count;
  for (const auto& [op, count] : report.ops_after) tallies[op].after = count;

  Table table("lrr");
  const auto add_row = [&](const std::string& label, const Tally& tally) {
    table.add({label, to_text(tally.before), to_text(tally.after)});
  };
  table.add({"", "before", "after"});
  Tally unchanged, all;
  for (const auto& [op, tally] : tallies) {
    all.add(tally);
    if (tally.before == tally.after) {
      unchanged.add(tally);
    } else {
      add_row(op, tally);
    }
  }
  if (unchanged.before > 0 && unchanged.before < all.before) add_row("other operators", unchanged);
  add_row("all nodes", all);
  table.add({"file size", format_bytes(report.bytes_before),
             report.saved ? format_bytes(report.saved->bytes) : "-"});
  return table.text();
}

std::string timing(const OptimizeReport& report) {
  return text_of("optimized in ", format_duration(report.optimize_ms),
                 report.verify_ms ? ", verified in " + format_duration(*report.verify_ms) : "", "\n");
}

}  // namespace

std::string summary_of(const OptimizeReport& report, const std::string& output_path) {
  return text_of(report.explanation ? explanation_text(*report.explanation) : "",
                 report.not_lowered ? leftovers_text(*report.not_lowered) : "",
                 layer_table(report.verification), comparison(report), "\n", timing(report),
                 report.saved && !output_path.empty() ? wrote(output_path, *report.saved) + "\n" : "");
}

std::string full_text(const OptimizeReport& report, const std::string& output_path) {
  return summary_of(report, output_path) + note_lines(report.notes) + verdict_line(report.verification);
}

std::string repairs_text(const RepairReport& report) {
  Strings lines, entries;
  for (const auto& [ban, node, cause] : report.repairs) {
    lines.push_back(text_of("the rule ", ban.rule, ban.site ? " failed on " : " failed again on ", node,
                            ", and was left out ",
                            ban.site ? "there: " : "everywhere: ", cause.substr(0, cause.find('\n'))));
    if (!ban.site)
      std::erase_if(entries, [&](const std::string& old) { return parse_ban(old).rule == ban.rule; });
    entries.push_back(ban_text(ban));
  }
  if (report.failure.empty()) {
    lines.push_back(text_of("Add --skip ", join(entries, ","), " for the same result without the search.\n",
                            "This is a bug in onnxhone, which --no-repair shows. Please report it."));
  }
  return join(lines, "\n");
}

Strings warnings_of(const OptimizeReport& report) {
  Strings warnings;
  if (!report.repair.repairs.empty()) warnings.push_back(repairs_text(report.repair));
  if (report.verify_ms && report.accepted && report.verification.verdict == Verdict::not_checked)
    warnings.push_back("the result could not be checked: " + report.verification.reason);
  return warnings;
}

std::string rejection_of(const OptimizeReport& report) {
  const Verification& verification = report.verification;
  if (report.accepted || !report.verify_ms || verification.verdict == Verdict::equal) return "";
  if (verification.verdict == Verdict::not_checked)
    return "the result could not be checked, and was not written: " + verification.reason;
  const std::string& failure = report.repair.failure;
  return text_of("the result differs from the original, and was not written: ", verification.reason, "\n",
                 failure, failure.empty() ? "" : "\n", "This is a bug in onnxhone. Please report it.");
}

}  // namespace onnxhone::api
