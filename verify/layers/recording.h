// Holds a model against the values that another runtime made of it.
#pragma once

#include "verify/verify.h"

namespace onnxhone {

// Gives the recorded content of a value of the main graph, or nothing if there is no record of it. It is
// called as the values are needed, so the recording need not be in memory.
using Recording = std::function<std::optional<Datum>(const Value& value)>;

// The model is the original and the recording the candidate. `options.inputs.feeds` are the inputs of the
// recorded run. Each layer is judged on the recorded values that flow into it, and the result has `layers`.
Verification verify_recording(const Model& model, const Recording& recording, const VerifyOptions& options);

}  // namespace onnxhone
