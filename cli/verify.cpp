#include "api/verify.h"

#include "api/html/page.h"
#include "api/json.h"
#include "api/text/verification.h"
#include "cli/console.h"
#include "cli/html_file.h"
#include "cli/options.h"
#include "cli/verdict.h"
#include "ir/load.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone verify model.onnx optimized.onnx
  onnxhone verify model.onnx quantized.onnx --inputs sample.npz --atol 0.05
  onnxhone verify model.onnx optimized.onnx --layers --dump layers

Exit status: 0 equal, 1 different, 2 bad input or usage, 3 not checked.)";

class Verify : public Command {
 public:
  Usage usage() override {
    return {"verify", "Say whether two models, or a model and a recorded run, agree", epilogue,
            with_common_options(
                {required_path("A", "The original model", original_),
                 {"B", "PATH", "The model to hold against it", store_path(candidate_)},
                 {"--against", "RECORDED",
                  "In place of B: an .npz file or a test-data folder with A's values from another runtime",
                  store_path(recording_)},
                 {"--layers", "", "Compare the values within the graphs too, and name the first wrong layer",
                  [this](const std::string&) { compare_layers(); }},
                 html_.option(),
                 {"--dump", "DIR", "Write both sides of each layer to this folder; implies --layers",
                  store_path(options_.dump_folder)},
                 {"--dump-format", "npy|text", "How to write them (npy)",
                  [this](const std::string& text) { set_dump_format(text); }},
                 tolerance_option(
                     "--rtol", "Demand |B - A| <= atol + rtol * |A|, in place of the measured rounding error",
                     options_.rtol),
                 tolerance_option("--atol", "See --rtol. If one of the two is given, the other is 0",
                                  options_.atol),
                 limits_option(options_.limits)},
                options_)};
  }

  std::vector<std::string> paths() const override {
    Strings own{original_};
    add_with_contents(own, recording_.empty() ? candidate_ : recording_);
    if (!options_.dump_folder.empty())
      own.insert(own.end(), {options_.dump_folder, api::dump_index_path(options_.dump_folder)});
    return html_.added_to(with_input_paths(std::move(own), options_));
  }

  ExitStatus execute(Console& console) override {
    check_usage();
    html_.check(paths());
    if (html_) {
      compare_layers();
      options_.layers->measure_noise = true;
    }
    options_.progress = console.progress();
    const Model original = load_model(original_);
    const std::optional<Model> candidate =
        recording_.empty() ? std::optional(load_model(candidate_)) : std::nullopt;
    const Verification verification = candidate ? api::verify(original, *candidate, options_)
                                                : api::verify_against(original, recording_, options_);
    if (html_)
      html_.write(api::to_html(verification, original, candidate ? &*candidate : nullptr,
                               {original_, candidate ? candidate_ : recording_}),
                  console);
    console.notes(verification.notes);
    console.print(api::summary_of(verification));
    if (!options_.dump_folder.empty())
      console.print(text_of("wrote ", printable(api::dump_index_path(options_.dump_folder)), "\n"));
    console.report(api::to_json(verification));
    return exit_status(verification.verdict);
  }

 private:
  void compare_layers() {
    if (!options_.layers) options_.layers.emplace();
  }

  void set_dump_format(const std::string& text) {
    require(text == "npy" || text == "text", "expected npy or text, not ", quote(text), ".");
    options_.dump_format = text == "npy" ? api::DumpFormat::npy : api::DumpFormat::text;
    has_dump_format_ = true;
  }

  void check_usage() const {
    require(!candidate_.empty() || !recording_.empty(),
            "B is required, or else --against RECORDED. See `onnxhone verify --help`.");
    require(candidate_.empty() || recording_.empty(), "B and --against exclude each other.");
    require(!has_dump_format_ || !options_.dump_folder.empty(), "--dump-format needs --dump DIR.");
  }

  std::string original_, candidate_, recording_;
  bool has_dump_format_ = false;
  api::VerifyOptions options_;
  HtmlFile html_;
};

}  // namespace

std::unique_ptr<Command> verify_command() { return std::make_unique<Verify>(); }

}  // namespace onnxhone::cli
