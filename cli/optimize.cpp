#include "api/optimize.h"

#include "api/html/page.h"
#include "api/json.h"
#include "api/text/optimization.h"
#include "api/text/verification.h"
#include "cli/console.h"
#include "cli/html_file.h"
#include "cli/options.h"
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
             {"OUT", "PATH", "Where to write the result; may be IN", store_path(positional_output_)},
             {"-o,--output", "PATH", "The same as OUT", store_path(flagged_output_)},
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
             list_option("--skip", "Leave out these rules or families; see `onnxhone rules`", options_.skip),
             list_option("--only", "Apply only these rules or families", options_.only),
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
    return html_.added_to(with_input_paths({input_, output(), output() + ".data"}, options_));
  }

  ExitStatus execute(Console& console) override {
    html_.check(paths());
    if (html_ && options_.verify) options_.layers = {.measure_noise = true};
    options_.progress = console.progress();
    const api::OptimizeReport report = api::optimize_file(input_, output(), options_, save_options_);
    console.print(api::summary_of(report, output()));
    if (html_) html_.write(api::to_html(report, {input_, output()}), console);
    console.notes(report.notes);
    console.print(api::verdict_line(report.verification));
    account_for_verdict(report, console);
    console.report(api::to_json(report));
    return report.accepted ? ExitStatus::done : exit_status(report.verification.verdict);
  }

 private:
  const std::string& output() const {
    require(!positional_output_.empty() || !flagged_output_.empty(),
            "--output is required, or else OUT. See `onnxhone optimize --help`.");
    require(positional_output_.empty() || flagged_output_.empty(), "OUT and --output exclude each other.");
    return flagged_output_.empty() ? positional_output_ : flagged_output_;
  }

  std::string input_, positional_output_, flagged_output_;
  api::OptimizeOptions options_;
  SaveOptions save_options_;
  HtmlFile html_;
};

}  // namespace

std::unique_ptr<Command> optimize_command() { return std::make_unique<Optimize>(); }

}  // namespace onnxhone::cli
