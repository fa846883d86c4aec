#include "api/infer_shapes.h"

#include "api/json.h"
#include "api/text/graph_tools.h"
#include "cli/console.h"
#include "cli/options.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone infer-shapes model.onnx -o shaped.onnx
  onnxhone infer-shapes model.onnx -o shaped.onnx --dim batch=1

--dim and --input-shape fix sizes in the result. A size that does not follow from the inputs'
shapes is given a name, such as unknown_0.)";

class InferShapes : public Command {
 public:
  Usage usage() override {
    std::vector<Option> options{required_path("MODEL", "The model whose shapes to infer", model_),
                                required_path("-o,--output", "Where to write the result", output_),
                                external_data_flag(save_options_)};
    return {"infer-shapes", "Write the type and shape of every value", epilogue,
            with_size_options(std::move(options), options_)};
  }

  std::vector<std::string> paths() const override { return {model_, output_, output_ + ".data"}; }

  ExitStatus execute(Console& console) override {
    options_.progress = console.progress();
    const api::ShapesReport report = api::infer_shapes_file(model_, output_, options_, save_options_);
    console.notes(report.notes);
    console.print(api::summary_of(report, output_));
    console.report(api::to_json(report));
    return ExitStatus::done;
  }

 private:
  std::string model_, output_;
  api::CommonOptions options_;
  SaveOptions save_options_;
};

}  // namespace

std::unique_ptr<Command> infer_shapes_command() { return std::make_unique<InferShapes>(); }

}  // namespace onnxhone::cli
