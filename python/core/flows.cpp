// Each flow takes its options as a dict, which onnxhone._flows has filled and checked.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "api/json.h"
#include "api/output_paths.h"
#include "api/text/format.h"
#include "api/text/graph_tools.h"
#include "api/text/import.h"
#include "api/text/inspection.h"
#include "api/text/optimization.h"
#include "api/text/verification.h"
#include "python/core/core.h"
#include "verify/limits.h"

namespace onnxhone::python {
namespace {

// Leaves `target` as it is for an option that is None or left out.
template <class T>
void take(const nb::dict& options, const char* name, T& target) {
  if (!options.contains(name) || options[name].is_none()) return;
  if (!nb::try_cast(options[name], target))
    throw nb::type_error(text_of(name, " cannot be ", nb::repr(options[name]).c_str()).c_str());
}

template <class T>
T taken(const nb::dict& options, const char* name, T fallback = {}) {
  take(options, name, fallback);
  return fallback;
}

void take_common(const nb::dict& options, api::CommonOptions& common) {
  api::InputOptions& inputs = common.inputs;
  inputs.feeds = feeds_from(taken<nb::dict>(options, "feeds", nb::dict()));
  inputs.bundle = path_from(options["bundle"]);
  take(options, "dims", inputs.sizes);
  take(options, "input_shapes", inputs.shapes);
  for (const auto& [name, range] : taken<std::map<std::string, std::pair<double, double>>>(options, "ranges"))
    inputs.ranges[name] = {range.first, range.second};
  take(options, "seed", inputs.seed);
  common.threads = api::checked_threads(taken<int>(options, "threads"));
}

template <class Options>
void take_check(const nb::dict& options, Options& check) {
  take_common(options, check);
  if (taken<bool>(options, "layers")) check.layers.emplace();
  const double factor = taken(options, "scale_limits", 1.0);
  require(factor > 0, "scale_limits must be above 0.");
  check.limits = scaled(check.limits, factor);
}

api::OptimizeOptions optimize_options(const nb::dict& options) {
  api::OptimizeOptions settings;
  take_check(options, settings);
  take(options, "profile", settings.profile);
  take(options, "only", settings.only);
  take(options, "skip", settings.skip);
  take(options, "explain", settings.explain);
  take(options, "rename", settings.rename);
  take(options, "keep_io", settings.keep_io);
  take(options, "verify", settings.verify);
  take(options, "require_verified", settings.require_verified);
  take(options, "repair", settings.repair);
  take(options, "trial_shapes", settings.trial_shapes);
  take(options, "freeze_initializers", settings.optimizer.freeze_initializers);
  take(options, "max_growth", settings.optimizer.max_growth);
  require(settings.optimizer.max_growth >= 0, "max_growth must be 0 or more.");
  return settings;
}

// Where a model goes: to a file or, without a path, into bytes.
class Destination {
 public:
  explicit Destination(const nb::dict& options, const api::InputOptions& inputs = {})
      : path_(path_from(options["output"])),
        options_{.external_data = taken<bool>(options, "external_data")} {
    require(!path_.empty() || !options_.external_data, "external_data needs an output path.");
    if (path_.empty()) return;
    api::check_output_file(path_);
    api::check_spares_inputs("output", path_, inputs);
  }

  const std::string& path() const { return path_; }
  const SaveOptions& options() const { return options_; }

  SavedModel put(const Model& model) {
    if (!path_.empty()) return save_model(model, path_, options_);
    bytes_ = serialize_model(model);
    return {.bytes = std::ssize(*bytes_)};
  }

  void put(const Model& model, api::OptimizeReport& report) {
    if (!path_.empty()) return api::save_result(model, path_, options_, report);
    report.saved = put(model);
  }

  nb::object bytes() const { return bytes_ ? nb::bytes(bytes_->data(), bytes_->size()) : nb::none(); }

 private:
  std::string path_;
  SaveOptions options_;
  std::optional<std::string> bytes_;
};

// The model's bytes or None, the report as JSON and as text, the warnings, and why there is no model.
template <class Report>
nb::tuple checked_answer(const Destination& destination, const Report& report) {
  return nb::make_tuple(destination.bytes(), api::to_json(report), api::full_text(report, destination.path()),
                        api::warnings_of(report), api::rejection_of(report));
}

template <class Report>
nb::tuple answer(const Destination& destination, const Report& report) {
  return nb::make_tuple(destination.bytes(), api::to_json(report),
                        api::note_lines(report.notes) + api::summary_of(report, destination.path()),
                        Strings(), "");
}

nb::tuple optimize(nb::handle model, const nb::dict& options) {
  const Source source(model);
  api::OptimizeOptions settings = optimize_options(options);
  take(options, "opset", settings.opset);
  Destination destination(options, settings.inputs);
  const api::OptimizeReport report = interruptibly([&] {
    api::Optimized result = api::optimize(source.load(), settings);
    result.report.bytes_before += source.byte_count();
    if (result.model) destination.put(*result.model, result.report);
    return std::move(result.report);
  });
  return checked_answer(destination, report);
}

nb::tuple import_model(nb::handle path, const nb::dict& options) {
  const std::string source = path_from(path), weights = path_from(options["weights"]);
  api::ImportOptions settings;
  settings.optimization = optimize_options(options);
  settings.against = path_from(options["against"]);
  take(options, "format", settings.from);
  take(options, "outputs", settings.request.outputs);
  take(options, "opset", settings.request.opset);
  take(options, "inputs_as_nchw", settings.inputs_as_nchw);
  take(options, "optimize", settings.optimize);
  take(options, "rtol", settings.rtol);
  take(options, "atol", settings.atol);
  using Size = std::optional<std::variant<int64_t, std::string>>;
  for (const auto& [name, sizes] : taken<std::map<std::string, std::vector<Size>>>(options, "open_shapes")) {
    Dims& shape = settings.request.shapes[name];
    for (const Size& size : sizes) {
      const int64_t* number = size ? std::get_if<int64_t>(&*size) : nullptr;
      if (!size || (number && *number < 0)) {
        shape.push_back(Dim::unknown());
      } else {
        shape.push_back(number ? Dim(*number) : Dim::symbol(std::get<std::string>(*size)));
      }
    }
  }
  Destination destination(options);
  const api::ImportReport report = interruptibly([&] {
    if (!destination.path().empty())
      return api::import_file(source, weights, destination.path(), settings, destination.options());
    api::Imported result = api::import_model(source, weights, settings);
    if (result.model) destination.put(*result.model, result.report.optimization);
    return std::move(result.report);
  });
  return checked_answer(destination, report);
}

nb::tuple rename(nb::handle model, const nb::dict& options) {
  const Source source(model);
  const RenameOptions settings{.keep_io = taken<bool>(options, "keep_io")};
  Destination destination(options);
  return answer(destination, interruptibly([&] {
                  Model loaded = source.load();
                  api::RenameReport report = api::rename(loaded, settings);
                  report.saved = destination.put(loaded);
                  return report;
                }));
}

nb::tuple infer_shapes(nb::handle model, const nb::dict& options) {
  const Source source(model);
  api::CommonOptions settings;
  take_common(options, settings);
  Destination destination(options);
  return answer(destination, interruptibly([&] {
                  Model loaded = source.load();
                  api::ShapesReport report = api::infer_shapes(loaded, settings);
                  report.saved = destination.put(loaded);
                  return report;
                }));
}

nb::tuple extract(nb::handle model, const nb::dict& options) {
  const Source source(model);
  api::ExtractOptions settings;
  take_common(options, settings);
  take(options, "input_names", settings.from);
  take(options, "output_names", settings.to);
  Destination destination(options, settings.inputs);
  return answer(destination, interruptibly([&] {
                  api::Extracted result = api::extract(source.load(), settings);
                  result.report.saved = destination.put(result.model);
                  return std::move(result.report);
                }));
}

nb::tuple verify(nb::handle original, nb::handle candidate, const nb::dict& options) {
  const Source first(original);
  const std::optional<Source> second = candidate.is_none() ? std::nullopt : std::optional(Source(candidate));
  const std::string recording = path_from(options["against"]);
  api::VerifyOptions settings;
  take_check(options, settings);
  take(options, "rtol", settings.rtol);
  take(options, "atol", settings.atol);
  const Verification report = interruptibly([&] {
    const Model model = first.load();
    return second ? api::verify(model, second->load(), settings)
                  : api::verify_against(model, recording, settings);
  });
  return nb::make_tuple(api::to_json(report), api::full_text(report));
}

nb::tuple inspect(const nb::list& models, const nb::dict& options) {
  std::vector<Source> sources;
  for (const nb::handle model : models) sources.emplace_back(model);
  api::CommonOptions settings;
  take_common(options, settings);
  const api::InspectReport report = interruptibly([&] {
    std::vector<Outline> outlines;
    Strings labels;
    for (const Source& source : sources) {
      const bool is_file = !source.path().empty();
      outlines.push_back(is_file ? load_outline(source.path()) : outline_of(source.load()));
      labels.push_back(is_file ? source.path() : text_of("model ", labels.size() + 1));
    }
    api::InspectReport result = api::inspect(std::move(outlines), labels, settings.inputs);
    for (size_t i = 0; i < sources.size(); ++i) result.models[i].file_bytes += sources[i].byte_count();
    return result;
  });
  return nb::make_tuple(api::to_json(report), api::note_lines(report.notes) + api::summary_of(report));
}

nb::dict run(nb::handle model, const nb::dict& options) {
  const Source source(model);
  api::RunOptions settings;
  take_common(options, settings);
  take(options, "float64", settings.float64);
  take(options, "all_values", settings.all);
  // While it lives, an output that is one of its weights is seen to be shared.
  const Model loaded = interruptibly([&] { return source.load(); });
  api::RunReport report = interruptibly([&] { return api::run(loaded, settings); });
  nb::dict outputs;
  for (auto& [name, datum] : report.outputs) outputs[name_object(name)] = packed_from(std::move(datum));
  for (auto& [name, datum] : report.inputs) {
    if (settings.all) outputs[name_object(name)] = packed_from(std::move(datum));
  }
  return outputs;
}

}  // namespace

void bind_flows(nb::module_& module) {
  module.def("optimize", optimize);
  module.def("import_model", import_model);
  module.def("rename", rename);
  module.def("infer_shapes", infer_shapes);
  module.def("extract", extract);
  module.def("verify", verify, nb::arg(), nb::arg().none(), nb::arg());
  module.def("inspect", inspect);
  module.def("run", run);
}

}  // namespace onnxhone::python
