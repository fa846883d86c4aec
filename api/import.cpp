#include "api/import.h"

#include <filesystem>

#include "api/extract.h"
#include "api/output_paths.h"
#include "api/totals.h"
#include "api/verify.h"
#include "importers/channels_first.h"
#include "importers/files.h"
#include "importers/legacy/detection_nodes.h"
#include "importers/selection.h"
#include "ir/load.h"
#include "optimizer/opset/raise.h"
#include "optimizer/rule.h"

namespace onnxhone::api {
namespace {

using importers::Source;

importers::Files files_of(const std::string& path, const std::string& weights_path,
                          const ImportOptions& options) {
  importers::Files files{path, weights_path};
  if (!options.from.empty())
    files.source = in_context([] { return "--from"; }, [&] { return importers::source_named(options.from); });
  return files;
}

void set_input_shapes(Model& model, const std::map<std::string, Dims>& shapes) {
  const Values inputs = model.graph->required_inputs();
  for (const auto& [name, shape] : shapes) {
    const auto input = std::ranges::find(inputs, name, &Value::name);
    require(input != inputs.end(), "--input-shape: the model has no input ", quote(name), ".");
    Type& declared = *model.graph->edit(**input).stored.type;
    importers::require_declared_rank(name, declared, shape);
    declared.shape = shape;
    model.graph->edit(**input).stored.type_proto.clear();
  }
}

// Raising the opset replaces ImageScaler, and the other operators that ONNX has withdrawn.
importers::Translation translate_onnx(const std::string& path, const importers::Request& request) {
  Model model = load_model(path);
  importers::Translation translation{.source_ops = ops_of(model)};
  set_input_shapes(model, request.shapes);
  const int opset = request.opset.value_or(std::max(model.graph->opsets().version(), importers::first_opset));
  require(opset >= importers::first_opset, "the opset must be ", importers::first_opset, " or later, not ",
          opset, ".");
  translation.model = raise_opset(std::move(model), opset);
  importers::legacy::lower_detection_nodes(translation.model, translation.notes);
  if (!request.outputs.empty())
    translation.model = extract(std::move(translation.model), {.to = request.outputs}).model;
  return translation;
}

Verification check_translation(const Model& model, Source source, const ImportOptions& options) {
  VerifyOptions settings{CommonOptions(options.optimization)};
  settings.rtol = options.rtol;
  settings.atol = options.atol;
  settings.limits = options.optimization.limits;
  return verify_against(model, options.against, settings, importers::framework_of(source).result_suffix);
}

Optimized optimize_translation(Model model, const ImportOptions& options) {
  OptimizeOptions settings = options.optimization;
  // The data of the recording is in the framework's layout.
  if (options.inputs_as_nchw && !options.against.empty())
    settings.inputs = {{.sizes = settings.inputs.sizes}};
  if (options.optimize) return optimize(std::move(model), settings);
  const Rules none;
  settings.optimizer.rules = &none;
  settings.verify = settings.require_verified = false;
  Optimized kept = optimize(std::move(model), settings);
  kept.report.verification.reason = "--no-optimize was given, so there is no optimization to check.";
  return kept;
}

int64_t bytes_of(const std::string& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  return error ? 0 : static_cast<int64_t>(size);
}

Imported import_from(const importers::Files& files, Source source, const ImportOptions& options) {
  const bool has_recording = !options.against.empty();
  require(has_recording || (!options.rtol && !options.atol), "--rtol and --atol need --against.");
  require(has_recording || options.optimize || !options.optimization.require_verified,
          "with --no-optimize, --require-verified needs --against.");
  require(!options.inputs_as_nchw || source == Source::tensorflow,
          "--inputs-as-nchw is for TensorFlow models.");
  require(options.request.fixed_inputs.empty() || source == Source::tensorflow,
          "--input NAME=true|false is for TensorFlow models.");
  options.optimization.announce("translating", 0);
  auto [model, source_ops, notes] = source == Source::onnx ? translate_onnx(files.graph, options.request)
                                                           : translate_files(files, source, options.request);

  Imported imported{.report = {.from = to_text(source), .source_ops = std::move(source_ops)}};
  ImportReport& report = imported.report;
  if (has_recording) {
    report.against = check_translation(model, source, options);
    notes.insert(notes.end(), report.against->notes.begin(), report.against->notes.end());
  }
  const Verdict verdict = has_recording ? report.against->verdict : Verdict::equal;
  if (verdict == Verdict::equal ||
      (verdict == Verdict::not_checked && !options.optimization.require_verified)) {
    if (options.inputs_as_nchw) importers::take_inputs_as_nchw(model);
    Optimized optimized = optimize_translation(std::move(model), options);
    imported.model = std::move(optimized.model);
    report.optimization = std::move(optimized.report);
    report.was_optimized = options.optimize;
  }
  if (source != Source::onnx)
    report.optimization.bytes_before = bytes_of(files.graph) + bytes_of(files.weights);
  report.optimization.notes.insert(report.optimization.notes.begin(), notes.begin(), notes.end());
  return imported;
}

}  // namespace

const Verification& ImportReport::verification() const {
  const bool decides = against && (against->verdict != Verdict::equal || !optimization.verify_ms);
  return decides ? *against : optimization.verification;
}

Imported import_model(const std::string& path, const std::string& weights_path,
                      const ImportOptions& options) {
  const importers::Files files = files_of(path, weights_path, options);
  return import_from(files, importers::source_of(files), options);
}

ImportReport import_file(const std::string& path, const std::string& weights_path,
                         const std::string& output_path, const ImportOptions& options,
                         const SaveOptions& save_options) {
  check_output_file(output_path);
  check_spares_inputs("-o", output_path, options.optimization.inputs);
  const importers::Files files = files_of(path, weights_path, options);
  const Source source = importers::source_of(files);
  for (const std::string& input : {source == Source::onnx ? "" : path, weights_path, options.against}) {
    if (!input.empty()) check_spares("-o", output_path, input);
  }
  auto [model, report] = import_from(files, source, options);
  if (model) save_result(*model, output_path, save_options, report.optimization);
  return report;
}

std::vector<ImportedOperators> imported_operators() {
  std::vector<ImportedOperators> lists;
  for (const Source source : {Source::tensorflow, Source::caffe, Source::mxnet, Source::onnx}) {
    const importers::Framework& framework = importers::framework_of(source);
    Strings& ops = lists.emplace_back(std::string(framework.name)).ops;
    for (const importers::Converter& converter : framework.converters)
      ops.insert(ops.end(), converter.ops.begin(), converter.ops.end());
    if (source == Source::onnx) ops.emplace_back("ImageScaler");
    std::ranges::sort(ops);
  }
  return lists;
}

}  // namespace onnxhone::api
