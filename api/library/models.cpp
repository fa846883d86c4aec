#include "api/json.h"
#include "api/session.h"
#include "api/text/optimization.h"
#include "api/text/verification.h"
#include "ir/clone.h"
#include "ir/load.h"
// Last, as it says.
#include "api/library/bridge.h"

namespace onnxhone::v1 {
namespace {

std::vector<NamedDatum> feeds_of(const Tensors& tensors) {
  std::vector<NamedDatum> feeds;
  for (const auto& [name, tensor] : tensors) feeds.push_back({name, Access::inner(tensor)});
  return feeds;
}

template <class Options>
Options inner_options(const CheckOptions& given) {
  Options options;
  options.inputs.feeds = feeds_of(given.inputs);
  options.inputs.sizes = given.dims;
  options.inputs.shapes = given.input_shapes;
  options.inputs.seed = given.seed;
  options.threads = api::checked_threads(given.threads);
  if (given.layers) options.layers.emplace();
  return options;
}

Verdict outer_verdict(onnxhone::Verdict verdict) {
  if (verdict == onnxhone::Verdict::equal) return Verdict::equal;
  return verdict == onnxhone::Verdict::different ? Verdict::different : Verdict::not_checked;
}

}  // namespace

Model Access::outer(onnxhone::Model model) {
  Model result;
  result.content_ = std::make_shared<const onnxhone::Model>(std::move(model));
  return result;
}

Model Model::load(const std::string& path) {
  return publicly([&] { return Access::outer(load_model(path)); });
}

Model Model::from_bytes(std::string_view bytes) {
  return publicly([&] { return Access::outer(deserialize_model(bytes)); });
}

void Model::save(const std::string& path, bool external_data) const {
  publicly([&] { save_model(Access::inner(*this), path, {.external_data = external_data}); });
}

std::string Model::to_bytes() const {
  return publicly([&] { return serialize_model(Access::inner(*this)); });
}

Optimized optimize(const Model& model, const OptimizeOptions& options) {
  return publicly([&] {
    auto settings = inner_options<api::OptimizeOptions>(options);
    settings.profile = options.profile;
    settings.only = options.only;
    settings.skip = options.skip;
    settings.opset = options.opset;
    settings.optimizer.freeze_initializers = options.freeze_initializers;
    settings.verify = options.verify;
    settings.require_verified = options.require_verified;
    auto [result, report] = api::optimize(clone(Access::inner(model)), settings);
    return Optimized{result ? std::optional(Access::outer(*std::move(result))) : std::nullopt,
                     {outer_verdict(report.verification.verdict), report.verification.reason,
                      api::full_text(report, ""), api::to_json(report)}};
  });
}

Report verify(const Model& original, const Model& candidate, const VerifyOptions& options) {
  return publicly([&] {
    auto settings = inner_options<api::VerifyOptions>(options);
    settings.rtol = options.rtol;
    settings.atol = options.atol;
    const Verification report = api::verify(Access::inner(original), Access::inner(candidate), settings);
    return Report{outer_verdict(report.verdict), report.reason, api::full_text(report), api::to_json(report)};
  });
}

Session::Session(const Model& model, int threads)
    : content_(publicly([&] {
        return std::make_shared<api::Session>(Access::inner(model), api::checked_threads(threads));
      })) {}

Tensors Session::run(const Tensors& inputs) const {
  return publicly([&] {
    auto& session = *static_cast<api::Session*>(content_.get());
    const std::vector<Datum> results = session.run({}, feeds_of(inputs));
    Tensors outputs;
    for (size_t i = 0; i < results.size(); ++i)
      outputs.emplace(session.graph().outputs()[i]->name, Access::outer(results[i].tensor()));
    return outputs;
  });
}

}  // namespace onnxhone::v1
