#include "api/verify.h"

#include "api/inputs.h"

namespace onnxhone::api {

Verification verify(const Model& original, const Model& candidate, const VerifyOptions& options) {
  Strings notes;
  Verification verification = onnxhone::verify(original, candidate,
                                               {.inputs = read_inputs(original, options.inputs, notes),
                                                .threads = options.threads,
                                                .rtol = options.rtol,
                                                .atol = options.atol,
                                                .progress = options.progress});
  verification.notes.insert(verification.notes.begin(), notes.begin(), notes.end());
  return verification;
}

}  // namespace onnxhone::api
