#pragma once

#include "api/options.h"
#include "verify/verify.h"

namespace onnxhone::api {

struct VerifyOptions : CommonOptions {
  // If either is set, NumPy's `allclose` rule takes the place of the error ratio, with 0 for the other.
  std::optional<double> rtol, atol;
};

// The inputs are those of `original`.
Verification verify(const Model& original, const Model& candidate, const VerifyOptions& options = {});

}  // namespace onnxhone::api
