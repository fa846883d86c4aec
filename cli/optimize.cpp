#include "api/optimize.h"

#include "api/html/page.h"
#include "api/json.h"
#include "cli/console.h"
#include "cli/explanation.h"
#include "cli/format.h"
#include "cli/html_file.h"
#include "cli/layers.h"
#include "cli/limits.h"
#include "cli/options.h"
#include "cli/saving.h"
#include "cli/verdict.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone optimize model.onnx -o optimized.onnx
  onnxhone optimize model.onnx -o optimized.onnx --inputs sample.npz --require-verified
  onnxhone optimize model.onnx -o optimized.onnx --dim batch=1 --explain

--dim and --input-shape also fix those sizes in the result.
If the result is different, the faulty rewrite is found and left out.
A result that stays different is never written. One that could not be checked is written, with a warning.
Exit status: 0 written, 1 different, 2 bad input or usage, 3 not checked and --require-verified given.)";

struct Tally {
  int64_t before = 0, after = 0;

  void add(const Tally& other) {
    before += other.before;
    after += other.after;
  }
};

// A row for each operator whose count changed, and one for all the others.
std::string comparison(const api::OptimizeReport& report) {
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

std::string timing(const api::OptimizeReport& report) {
  return text_of("optimized in ", format_duration(report.optimize_ms),
                 report.verify_ms ? ", verified in " + format_duration(*report.verify_ms) : "", "\n");
}

Option rule_list(std::string name, std::string help, Strings& target) {
  const auto append = [&target](const std::string& text) {
    std::ranges::move(split_list(text), std::back_inserter(target));
  };
  return {std::move(name), "NAME,...", std::move(help), append, Option::Count::repeated};
}

class Optimize : public Command {
 public:
  Usage usage() override {
    const auto set_max_growth = [this](const std::string& text) {
      options_.optimizer.max_growth = parse_integer(text, 0);
    };
    const auto set_layers = [this](const std::string&) { options_.layers.emplace(); };
    const auto set_opset = [this](const std::string& text) {
      options_.opset = static_cast<int>(parse_integer(text, 1, latest_opset));
    };
    return {
        "optimize", "Simplify a model, and verify the result against it", epilogue,
        with_common_options(
            {required_path("IN", "The model: binary ONNX, or ONNX text (.onnxtxt)", input_),
             required_path("-o,--output", "Where to write the result; may be IN", output_),
             flag("--no-verify", "Do not run the two models", options_.verify, false),
             flag("--require-verified", "Write nothing unless the verdict is equal",
                  options_.require_verified),
             {"--layers", "", "Verify the values within the graphs too", set_layers},
             html_.option(),
             limits_option(options_.limits),
             flag("--no-repair", "Do not search for the rewrite that makes the result different",
                  options_.repair, false),
             {"--opset", "N", "Raise the opset to N first, so that more fusions apply", set_opset},
             {"--profile", "NAME", "The rules: default, exact to keep every bit, or npu for accelerators",
              [this](const std::string& text) { options_.profile = text; }},
             rule_list("--skip", "Leave out these rules or families; see `onnxhone rules`", options_.skip),
             rule_list("--only", "Apply only these rules or families", options_.only),
             flag("--explain", "Say what fired where, and why near matches did not", options_.explain),
             flag("--rename", "Give the result readable names, as `onnxhone rename` does", options_.rename),
             flag("--keep-io", "With --rename: keep the names of inputs and outputs", options_.keep_io),
             flag("--freeze-initializers", "Make constants of the inputs that have an initializer",
                  options_.optimizer.freeze_initializers),
             {"--max-growth", "BYTES",
              text_of("Skip a fold that grows the file by more (", options_.optimizer.max_growth, ")"),
              set_max_growth},
             external_data_flag(save_options_)},
            options_)};
  }

  std::vector<std::string> paths() const override {
    return html_.added_to(with_input_paths({input_, output_, output_ + ".data"}, options_));
  }

  ExitStatus execute(Console& console) override {
    html_.check(paths());
    if (html_ && options_.verify) options_.layers = {.measure_noise = true};
    options_.progress = console.progress();
    const api::OptimizeReport report = api::optimize_file(input_, output_, options_, save_options_);
    if (report.explanation) console.print(explanation_text(*report.explanation));
    if (report.not_lowered) console.print(leftovers_text(*report.not_lowered));
    console.print(layer_table(report.verification));
    console.print(text_of(comparison(report), "\n", timing(report), destination(report)));
    if (html_) html_.write(api::to_html(report, {input_, output_}), console);
    console.notes(report.notes);
    if (!report.repair.repairs.empty()) console.warning(api::repairs_text(report.repair));
    console.print(verdict_line(report.verification));
    account_for_verdict(report, console);
    console.report(api::to_json(report));
    return report.accepted ? ExitStatus::done : exit_status(report.verification.verdict);
  }

 private:
  std::string destination(const api::OptimizeReport& report) const {
    if (!report.saved) return "";
    return text_of(wrote(output_, *report.saved), "\n");
  }

  void account_for_verdict(const api::OptimizeReport& report, Console& console) const {
    const Verification& verification = report.verification;
    if (verification.verdict == Verdict::equal || !options_.verify) return;
    if (verification.verdict == Verdict::different) {
      const std::string& failure = report.repair.failure;
      console.error(
          text_of("the result differs from the original, and was not written: ", verification.reason, "\n",
                  failure, failure.empty() ? "" : "\n", "This is a bug in onnxhone. Please report it."));
    } else if (report.accepted) {
      console.warning("the result was written, but could not be checked: " + verification.reason);
    } else {
      console.error("the result could not be checked, and was not written: " + verification.reason);
    }
  }

  std::string input_, output_;
  api::OptimizeOptions options_;
  SaveOptions save_options_;
  HtmlFile html_;
};

}  // namespace

std::unique_ptr<Command> optimize_command() { return std::make_unique<Optimize>(); }

}  // namespace onnxhone::cli
