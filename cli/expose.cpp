#include "api/expose.h"

#include "api/json.h"
#include "api/text/format.h"
#include "cli/console.h"
#include "cli/options.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone expose model.onnx -o exposed.onnx
  onnxhone expose model.onnx -o exposed.onnx --dim batch=1

--dim and --input-shape fix sizes in the result. Run it on another runtime, save its inputs and
outputs by name, and give them to `onnxhone verify MODEL --against`.)";

class Expose : public Command {
 public:
  Usage usage() override {
    return {"expose", "Make every value of a model an output", epilogue,
            with_common_options({required_path("MODEL", "The model whose values to expose", model_),
                                 required_path("-o,--output", "Where to write the result", output_),
                                 external_data_flag(save_options_)},
                                options_)};
  }

  std::vector<std::string> paths() const override {
    return with_input_paths({model_, output_, output_ + ".data"}, options_);
  }

  ExitStatus execute(Console& console) override {
    options_.progress = console.progress();
    const api::ExposeReport report = api::expose_file(model_, output_, options_, save_options_);
    console.notes(report.notes);
    console.print(text_of(api::wrote(output_, *report.saved), " with ",
                          api::counted(std::ssize(report.outputs), "output"), ", ", report.added,
                          " of them new\n"));
    console.report(api::to_json(report));
    return ExitStatus::done;
  }

 private:
  std::string model_, output_;
  api::CommonOptions options_;
  SaveOptions save_options_;
};

}  // namespace

std::unique_ptr<Command> expose_command() { return std::make_unique<Expose>(); }

}  // namespace onnxhone::cli
