#include "api/infer_shapes.h"

#include "api/json.h"
#include "cli/console.h"
#include "cli/format.h"
#include "cli/options.h"
#include "cli/saving.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone infer-shapes model.onnx -o shaped.onnx
  onnxhone infer-shapes model.onnx -o shaped.onnx --dim batch=1

--dim and --input-shape fix sizes in the result. A size that does not follow from the inputs'
shapes is given a name, such as unknown_0.)";

constexpr size_t most_origins = 10;

// Those that the most sizes depend on.
std::string origins_text(std::vector<api::ShapesReport::Origin> origins) {
  if (origins.empty()) return "";
  std::ranges::stable_sort(origins, std::greater(), &api::ShapesReport::Origin::sizes);
  const size_t shown = std::min(origins.size(), most_origins);
  Table table("lrll");
  table.add({"unknown", "sizes", "arises in", "value"});
  for (const auto& [symbol, value, node, op_type, sizes] : std::span(origins).first(shown)) {
    const std::string maker = node.empty() ? op_type : text_of(op_type, " ", node);
    table.add({symbol.empty() ? "(rank)" : symbol, symbol.empty() ? "" : to_text(sizes),
               maker.empty() ? "input" : maker, value});
  }
  const size_t hidden = origins.size() - shown;
  return table.text() + (hidden > 0 ? text_of("and ", hidden, " more, which --json lists\n") : "");
}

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
    console.print(text_of(
        wrote(output_, *report.saved), ": ", counted(std::ssize(report.values), "value"), ", ",
        report.unknown_sizes, " of ", counted(report.sizes, "size"), " unknown",
        report.unknown_ranks > 0 ? text_of(", and ", counted(report.unknown_ranks, "rank")) : "", "\n"));
    console.print(origins_text(report.origins));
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
