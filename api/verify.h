#pragma once

#include "api/options.h"
#include "verify/verify.h"

namespace onnxhone::api {

struct VerifyOptions : CommonOptions {
  // If either is set, NumPy's `allclose` rule takes the place of the error ratio, with 0 for the other.
  std::optional<double> rtol, atol;
  // If set, the values within the graphs are compared too.
  std::optional<LayerOptions> layers;
};

// The inputs are those of `original`.
Verification verify(const Model& original, const Model& candidate, const VerifyOptions& options = {});

// Sets `Layer::values` in a report on `original`, so that it can be read without the model.
void name_layer_nodes(const Model& original, Verification& verification);

}  // namespace onnxhone::api
