#pragma once

#include "verify/verify.h"

namespace onnxhone::api {

// One line, as in: verdict: equal on 3 sets of inputs, largest error 1.2e-07 (relative 4e-08)
std::string verdict_line(const Verification& verification);

// The layers, the outputs, the verdict and its reason.
std::string summary_of(const Verification& verification);

// With the notes, for a front end that has one stream.
std::string full_text(const Verification& verification);

}  // namespace onnxhone::api
