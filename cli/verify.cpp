#include "api/verify.h"

#include "api/html/page.h"
#include "api/json.h"
#include "cli/console.h"
#include "cli/format.h"
#include "cli/html_file.h"
#include "cli/layers.h"
#include "cli/options.h"
#include "cli/verdict.h"
#include "ir/load.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone verify model.onnx optimized.onnx
  onnxhone verify model.onnx quantized.onnx --inputs sample.npz --atol 0.05

Exit status: 0 equal, 1 different, 2 bad input or usage, 3 not checked.)";

Option tolerance(std::string name, std::string help, std::optional<double>& target) {
  return {std::move(name), "X", std::move(help), [&target](const std::string& text) {
            target = parse_number(text);
            require(*target >= 0, "expected 0 or more, not ", quote(text), ".");
          }};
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

class Verify : public Command {
 public:
  Usage usage() override {
    return {
        "verify", "Run two models and say whether they agree", epilogue,
        with_common_options(
            {required_path("A", "The original model", original_),
             required_path("B", "The model to hold against it", candidate_),
             {"--layers", "", "Compare the values within the graphs too, and name the first wrong layer",
              [this](const std::string&) { compare_layers(); }},
             html_.option(),
             tolerance("--rtol",
                       "Demand |B - A| <= atol + rtol * |A|, in place of the measured rounding error",
                       options_.rtol),
             tolerance("--atol", "See --rtol. If one of the two is given, the other is 0", options_.atol)},
            options_)};
  }

  std::vector<std::string> paths() const override {
    return html_.added_to(with_input_paths({original_, candidate_}, options_));
  }

  ExitStatus execute(Console& console) override {
    html_.check(paths());
    if (html_) {
      compare_layers();
      options_.layers->measure_noise = true;
    }
    options_.progress = console.progress();
    const Model original = load_model(original_), candidate = load_model(candidate_);
    const Verification verification = api::verify(original, candidate, options_);
    if (html_)
      html_.write(api::to_html(verification, original, &candidate, {original_, candidate_}), console);
    console.notes(verification.notes);
    console.print(layer_table(verification) + output_table(verification) + verdict_line(verification));
    if (!verification.reason.empty()) console.print(text_of("reason: ", verification.reason, "\n"));
    console.report(api::to_json(verification));
    return exit_status(verification.verdict);
  }

 private:
  void compare_layers() {
    if (!options_.layers) options_.layers.emplace();
  }

  std::string original_, candidate_;
  api::VerifyOptions options_;
  HtmlFile html_;
};

}  // namespace

std::unique_ptr<Command> verify_command() { return std::make_unique<Verify>(); }

}  // namespace onnxhone::cli
