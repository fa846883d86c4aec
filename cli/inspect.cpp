#include "api/inspect.h"

#include "api/json.h"
#include "api/text/inspection.h"
#include "cli/console.h"
#include "cli/options.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone inspect model.onnx
  onnxhone inspect model.onnx --dim batch=8
  onnxhone inspect model.onnx optimized.onnx

The weights are not read. Sizes that are not given are assumed, and the summary says how.)";

class Inspect : public Command {
 public:
  Usage usage() override {
    std::vector<Option> options{required_path("MODEL", "The model to describe", model_),
                                {"OTHER", "PATH", "A model to show beside it", store_path(other_)}};
    return {"inspect", "Describe a model and its costs, or compare two", epilogue,
            with_size_options(std::move(options), options_)};
  }

  Strings paths() const override { return other_.empty() ? Strings{model_} : Strings{model_, other_}; }

  ExitStatus execute(Console& console) override {
    const api::InspectReport report = api::inspect_files(paths(), options_.inputs);
    console.notes(report.notes);
    console.print(api::summary_of(report));
    console.report(api::to_json(report));
    return ExitStatus::done;
  }

 private:
  std::string model_, other_;
  api::CommonOptions options_;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<Inspect>(); }

}  // namespace onnxhone::cli
