#include "api/extract.h"

#include "api/json.h"
#include "api/text/graph_tools.h"
#include "cli/console.h"
#include "cli/options.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone extract model.onnx -o part.onnx --from image --to y
  onnxhone extract model.onnx -o part.onnx --to y --dim batch=1

--from and --to may be repeated. Give a name that holds a comma a flag of its own.
--dim and --input-shape fix sizes of the whole model's inputs, and with them those at the cut.)";

Option value_list(std::string name, std::string help, Strings& target) {
  return {std::move(name), "NAME,...", std::move(help),
          [&target](const std::string& text) { target.push_back(text); }, Option::Count::repeated};
}

class Extract : public Command {
 public:
  Usage usage() override {
    return {
        "extract", "Cut out the graph between named values", epilogue,
        with_common_options({required_path("MODEL", "The model to cut", model_),
                             required_path("-o,--output", "Where to write the part", output_),
                             value_list("--from", "The part's inputs; by default the model's", options_.from),
                             value_list("--to", "The part's outputs; by default the model's", options_.to),
                             external_data_flag(save_options_)},
                            options_)};
  }

  std::vector<std::string> paths() const override {
    return with_input_paths({model_, output_, output_ + ".data"}, options_);
  }

  ExitStatus execute(Console& console) override {
    options_.progress = console.progress();
    const api::ExtractReport report = api::extract_file(model_, output_, options_, save_options_);
    console.notes(report.notes);
    console.print(api::summary_of(report, output_));
    console.report(api::to_json(report));
    return ExitStatus::done;
  }

 private:
  std::string model_, output_;
  api::ExtractOptions options_;
  SaveOptions save_options_;
};

}  // namespace

std::unique_ptr<Command> extract_command() { return std::make_unique<Extract>(); }

}  // namespace onnxhone::cli
