#include "api/run.h"

#include "api/json.h"
#include "api/text/format.h"
#include "cli/console.h"
#include "cli/options.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone run model.onnx --input image=cat.npy -o outputs.npz
  onnxhone run model.onnx --dim batch=4 -o test_data_set_0
  onnxhone run model.onnx --all -o values.npz)";

class Run : public Command {
 public:
  Usage usage() override {
    return {"run", "Run a model and save its outputs", epilogue,
            with_common_options(
                {required_path("MODEL", "The model to run", model_),
                 required_path("-o,--output", "An .npz file, or a folder for ONNX test data", output_),
                 flag("--all", "Save every value of the main graph, and the inputs", options_.all),
                 precision_option(options_.float64)},
                options_)};
  }

  std::vector<std::string> paths() const override { return with_input_paths({model_, output_}, options_); }

  ExitStatus execute(Console& console) override {
    options_.progress = console.progress();
    const api::RunReport report = api::run_file(model_, output_, options_);
    console.notes(report.notes);
    api::Table table("lll");
    api::add_data(table, "input", report.inputs);
    api::add_data(table, "output", report.outputs);
    console.print(text_of(table.text(), "ran in ", api::format_duration(report.run_ms), ", wrote ",
                          printable(output_), "\n"));
    console.report(api::to_json(report));
    return ExitStatus::done;
  }

 private:
  std::string model_, output_;
  api::RunOptions options_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace onnxhone::cli
