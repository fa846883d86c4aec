#include "api/run.h"

#include "api/inputs.h"
#include "api/output_paths.h"
#include "api/stopwatch.h"
#include "interpreter/interpreter.h"
#include "ir/load.h"
#include "ir/tensor_files.h"

namespace onnxhone::api {
namespace {

bool is_archive(const std::string& path) { return path.ends_with(".npz"); }

void check_destination(const std::string& path) {
  require(!path.ends_with(".npy") && !path.ends_with(".pb"), "cannot write the outputs to ", printable(path),
          ". Name an .npz file or a folder.");
  (is_archive(path) ? check_output_file : check_output_folder)(path);
}

void write_archive(const std::string& path, const std::vector<NamedDatum>& outputs) {
  // A graph may list one value as several outputs.
  std::vector<NamedDatum> distinct;
  for (const NamedDatum& output : outputs) {
    require(output.datum.is_tensor(), "the output ", quote(output.name), " is ", output.datum,
            ", which an .npz file cannot hold. Name a folder with -o.");
    if (std::ranges::count(distinct, output.name, &NamedDatum::name) == 0) distinct.push_back(output);
  }
  write_npz(path, distinct);
}

void write_folder(const std::string& path, const Graph& graph, const RunReport& report) {
  const Values required = graph.required_inputs();
  std::vector<NamedDatum> inputs;
  for (const Value* input : required) {
    inputs.push_back(*std::ranges::find(report.inputs, input->name, &NamedDatum::name));
  }
  write_test_data(path, TestData::output, report.outputs, graph.outputs());
  write_test_data(path, TestData::input, inputs, required);
}

}  // namespace

RunReport run(const Model& model, const RunOptions& options) {
  const onnxhone::RunOptions run_options{
      .threads = options.threads, .float64 = options.float64, .seed = options.inputs.seed};
  RunReport report;
  options.announce("preparing inputs", 0);
  report.inputs = complete_inputs(model, options.inputs, run_options, report.notes);
  options.announce("running", 0.5);
  const Stopwatch stopwatch;
  std::vector<Datum> results = Interpreter(model, run_options).run(report.inputs);
  report.run_ms = stopwatch.milliseconds();
  for (size_t i = 0; i < results.size(); ++i) {
    report.outputs.push_back({model.graph->outputs()[i]->name, std::move(results[i])});
  }
  return report;
}

RunReport run_file(const std::string& model_path, const std::string& output_path, const RunOptions& options) {
  check_destination(output_path);
  const Model model = load_model(model_path);
  RunReport report = run(model, options);
  if (is_archive(output_path)) {
    write_archive(output_path, report.outputs);
  } else {
    write_folder(output_path, *model.graph, report);
  }
  return report;
}

}  // namespace onnxhone::api
