#include "api/verify.h"

#include <filesystem>

#include "api/inputs.h"
#include "api/output_paths.h"
#include "api/recording.h"
#include "verify/layers/recording.h"

namespace onnxhone::api {
namespace {

// Carries a file's Error through the verifier, which would take an Error for a fault of a model.
class FileFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class Action>
auto with_file(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw FileFault(error.what());
  }
}

void dump_layers(Dump& dump, std::optional<LayerOptions>& layers) {
  if (!layers) layers.emplace();
  layers->on_layer = [&dump, next = layers->on_layer](const Layer& layer, const Tensor& original,
                                                      const Tensor& candidate) {
    dump.add(layer, original, candidate);
    if (next) next(layer, original, candidate);
  };
}

// A dump replaces the earlier one, whose layers are likely inputs for a part of the model.
void check_dump_spares_inputs(const VerifyOptions& options) {
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(options.dump_folder, no_folder)) {
    const std::string path = entry.path();
    if (path.ends_with(".original.npy") || path.ends_with(".candidate.npy"))
      check_spares_inputs("--dump", path, options.inputs);
  }
}

using Verifier = FunctionRef<Verification(const onnxhone::VerifyOptions&)>;

Verification run_verifier(const InputSpec& inputs, const VerifyOptions& options, const Strings& notes,
                          Verifier verifier) {
  onnxhone::VerifyOptions settings = options.with_inputs(inputs);
  std::optional<Dump> dump;
  if (!options.dump_folder.empty()) {
    check_dump_spares_inputs(options);
    dump_layers(dump.emplace(options.dump_folder, options.dump_format), settings.layers);
  }
  Verification verification;
  try {
    verification = verifier(settings);
  } catch (const FileFault& fault) {
    throw Error(fault.what());
  }
  verification.notes.insert(verification.notes.begin(), notes.begin(), notes.end());
  if (dump) dump->commit(verification);
  return verification;
}

}  // namespace

onnxhone::VerifyOptions VerifyOptions::with_inputs(InputSpec spec) const {
  return {.inputs = std::move(spec),
          .threads = threads,
          .rtol = rtol,
          .atol = atol,
          .layers = layers,
          .limits = limits,
          .progress = progress};
}

Verification verify(const Model& original, const Model& candidate, const VerifyOptions& options) {
  Strings notes;
  const InputSpec inputs = read_inputs(original, options.inputs, notes);
  return run_verifier(inputs, options, notes, [&](const onnxhone::VerifyOptions& settings) {
    return onnxhone::verify(original, candidate, settings);
  });
}

Verification verify_against(const Model& model, const std::string& recording_path,
                            const VerifyOptions& options, std::string_view name_suffix) {
  Strings notes;
  const RecordedRun recorded(model, recording_path, name_suffix, notes);
  const InputSpec inputs = recorded.inputs(options.inputs, notes);
  const Recording recording{
      .has = [&](const Value& value) { return recorded.has(value.name); },
      .read =
          [&](const Value& value) { return with_file([&] { return recorded.read(value.name).value(); }); }};
  return run_verifier(inputs, options, notes, [&](const onnxhone::VerifyOptions& settings) {
    return verify_recording(model, recording, settings);
  });
}

}  // namespace onnxhone::api
