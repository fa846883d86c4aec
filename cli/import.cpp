#include "api/import.h"

#include "api/json.h"
#include "api/text/import.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/verdict.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone import frozen.pb -o model.onnx --inputs-as-nchw
  onnxhone import deploy.prototxt weights.caffemodel -o model.onnx --against recorded.npz
  onnxhone import net-symbol.json net-0000.params -o model.onnx --input-shape data:batch,3,224,224

The translation is optimized, and the result is verified against the translation.
Only --against checks the translation itself. A result that is different is never written.
Exit status: 0 written, 1 different, 2 bad input or usage, 3 not checked and --require-verified given.)";

// A word leaves the size open under that name, and -1 or ? under a name of ours.
Dim parse_size(const std::string& text) {
  if (text == "-1" || text == "?") return Dim::unknown();
  if (!text.empty() && std::isalpha(static_cast<unsigned char>(text[0]))) return Dim::symbol(text);
  return parse_integer(text, 0, max_symbolic_size);
}

void add_shape(importers::Request& request, const std::string& text) {
  const auto [name, sizes] = split_shape(text);
  Dims shape;
  std::ranges::transform(sizes, std::back_inserter(shape), parse_size);
  require(request.shapes.emplace(name, std::move(shape)).second, quote(name), " is given twice.");
}

// --input takes a truth value too, in place of a file.
void allow_truth_values(Option& input, importers::Request& request) {
  input.help += ". NAME=true or NAME=false makes a bool placeholder of TensorFlow a constant";
  input.take = [&request, take_file = input.take](const std::string& text) {
    if (!text.ends_with("=true") && !text.ends_with("=false")) return take_file(text);
    const std::string name = text.substr(0, text.rfind('='));
    require(request.fixed_inputs.emplace(name, text.ends_with("=true")).second, quote(name),
            " is given twice.");
  };
}

class Import : public Command {
 public:
  Usage usage() override {
    importers::Request& request = options_.request;
    api::OptimizeOptions& optimization = options_.optimization;
    const auto set_opset = [&](const std::string& text) {
      request.opset = static_cast<int>(parse_integer(text, importers::first_opset, latest_opset));
    };
    std::vector<Option> options = with_common_options(
        {required_path("FILE", "A frozen GraphDef, a prototxt, a symbol's JSON, or ONNX with legacy nodes",
                       input_),
         {"WEIGHTS", "PATH", "The .caffemodel or .params file", store_path(weights_)},
         required_path("-o,--output", "Where to write the result", output_),
         {"--from", "FORMAT", "tensorflow, caffe, mxnet or onnx (told from the files)",
          [this](const std::string& text) { options_.from = text; }},
         list_option("--outputs", "Cut the model at these tensors", request.outputs),
         {"--opset", "N", text_of("The opset of the result (", importers::default_opset, ")"), set_opset},
         flag("--inputs-as-nchw", "Give a TensorFlow model's images channels first", options_.inputs_as_nchw),
         flag("--no-optimize", "Keep the direct translation", options_.optimize, false),
         {"--profile", "NAME", "The rules of the optimization: default, exact or npu",
          [&](const std::string& text) { optimization.profile = text; }},
         flag("--no-verify", "Do not check the optimization", optimization.verify, false),
         flag("--require-verified", "Write nothing unless the verdict is equal",
              optimization.require_verified),
         {"--against", "RECORDED",
          "Check the translation: an .npz file with the framework's inputs and outputs",
          store_path(options_.against)},
         tolerance_option("--rtol", "For --against, as in `onnxhone verify`", options_.rtol),
         tolerance_option("--atol", "See --rtol", options_.atol),
         limits_option(optimization.limits),
         external_data_flag(save_options_)},
        optimization);
    Option& shape = *std::ranges::find(options, "--input-shape", &Option::names);
    shape.help = "The shape of an input, as in x:batch,3,224,224. Any other tensor becomes an input";
    shape.take = std::bind_front(add_shape, std::ref(request));
    allow_truth_values(*std::ranges::find(options, "--input", &Option::names), request);
    return {"import", "Turn a TensorFlow, Caffe or MXNet model into ONNX", epilogue, std::move(options)};
  }

  std::vector<std::string> paths() const override {
    Strings own{input_, output_, output_ + ".data"};
    if (!weights_.empty()) own.push_back(weights_);
    if (!options_.against.empty()) add_with_contents(own, options_.against);
    return with_input_paths(std::move(own), options_.optimization);
  }

  ExitStatus execute(Console& console) override {
    options_.optimization.progress = console.progress();
    const api::ImportReport report = api::import_file(input_, weights_, output_, options_, save_options_);
    const api::OptimizeReport& optimization = report.optimization;
    console.print(api::summary_of(report, output_));
    console.notes(optimization.notes);
    console.print(api::verdict_lines(report));
    account_for_verdict(report, console);
    console.report(api::to_json(report));
    return optimization.accepted ? ExitStatus::done : exit_status(report.verification().verdict);
  }

 private:
  std::string input_, weights_, output_;
  api::ImportOptions options_;
  SaveOptions save_options_;
};

}  // namespace

std::unique_ptr<Command> import_command() { return std::make_unique<Import>(); }

}  // namespace onnxhone::cli
