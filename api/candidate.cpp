#include "api/candidate.h"

#include <unordered_map>
#include <utility>

namespace onnxhone::api {
namespace {

void give_new_names(LayerReport& report, const Renaming& renaming) {
  std::unordered_map<std::string_view, std::string_view> new_names;
  for (const auto& [old_name, new_name] : renaming.values) new_names.emplace(old_name, new_name);
  for (Layer& layer : report.layers) {
    if (const auto found = new_names.find(layer.candidate_value); found != new_names.end())
      layer.candidate_value = found->second;
  }
}

}  // namespace

Candidate make_candidate(Model model, const Recipe& recipe) {
  if (recipe.opset) model = recipe.raise(std::move(model), *recipe.opset);
  OptimizerResult result = onnxhone::optimize(model, recipe.optimizer);
  std::optional<Renaming> renaming;
  if (recipe.rename) renaming = rename(model, *recipe.rename);
  return {std::move(model), std::move(result), std::move(renaming)};
}

Verification verify_candidate(const Model& original, const Candidate& candidate,
                              onnxhone::VerifyOptions options) {
  if (options.layers) options.layers->aliases = candidate.result.aliases;
  if (!candidate.renaming) return onnxhone::verify(original, candidate.model, options);
  // Inputs, layers, unknown nodes and random numbers all find their partners by name, so the renamed model is
  // read through its map.
  Verification verification =
      onnxhone::verify(original, with_old_names(candidate.model, *candidate.renaming), options);
  if (verification.layers) give_new_names(*verification.layers, *candidate.renaming);
  return verification;
}

}  // namespace onnxhone::api
