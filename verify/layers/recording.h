// Holds a model against the values that another runtime made of it.
#pragma once

#include "verify/verify.h"

namespace onnxhone {

// Of values of the main graph. Each is read when it is needed, so the recording need not be in memory.
struct Recording {
  std::function<bool(const Value& value)> has;
  std::function<Datum(const Value& value)> read;
};

// The model is the original and the recording the candidate. `options.inputs.feeds` are the inputs of the
// recorded run. Each layer is judged on the recorded values that flow into it, and the result has `layers`.
Verification verify_recording(const Model& model, const Recording& recording, const VerifyOptions& options);

}  // namespace onnxhone
