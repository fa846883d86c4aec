#include "api/candidate.h"

#include <utility>

namespace onnxhone::api {

Candidate make_candidate(Model model, const Recipe& recipe) {
  if (recipe.opset) model = recipe.raise(std::move(model), *recipe.opset);
  OptimizerResult result = onnxhone::optimize(model, recipe.optimizer);
  return {std::move(model), std::move(result)};
}

Verification verify_candidate(const Model& original, const Candidate& candidate,
                              onnxhone::VerifyOptions options) {
  if (options.layers) options.layers->aliases = candidate.result.aliases;
  return onnxhone::verify(original, candidate.model, options);
}

}  // namespace onnxhone::api
