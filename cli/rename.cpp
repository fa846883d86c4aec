#include "api/rename.h"

#include "api/json.h"
#include "api/text/graph_tools.h"
#include "cli/console.h"
#include "cli/options.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone rename model.onnx -o renamed.onnx
  onnxhone rename model.onnx -o renamed.onnx --keep-io --json names.json

The first Conv becomes Conv_0, its weights Conv_0_param0 and Conv_0_param1, and its result Conv_0_out0.
The inputs become global_in, global_in_1, ..., and the outputs global_out, global_out_1, ...
The JSON report maps old names to new.)";

class Rename : public Command {
 public:
  Usage usage() override {
    return {"rename",
            "Give nodes and values readable names",
            epilogue,
            {required_path("IN", "The model to rename", input_),
             required_path("-o,--output", "Where to write the result; may be IN", output_),
             flag("--keep-io", "Keep the names of the model's inputs and outputs", options_.keep_io),
             external_data_flag(save_options_)}};
  }

  std::vector<std::string> paths() const override { return {input_, output_, output_ + ".data"}; }

  ExitStatus execute(Console& console) override {
    const api::RenameReport report = api::rename_file(input_, output_, options_, save_options_);
    console.notes(report.notes);
    console.print(api::summary_of(report, output_));
    console.report(api::to_json(report));
    return ExitStatus::done;
  }

 private:
  std::string input_, output_;
  RenameOptions options_;
  SaveOptions save_options_;
};

}  // namespace

std::unique_ptr<Command> rename_command() { return std::make_unique<Rename>(); }

}  // namespace onnxhone::cli
