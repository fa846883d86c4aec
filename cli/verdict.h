#pragma once

#include "cli/command.h"
#include "verify/verify.h"

namespace onnxhone::cli {

// One line, as in: verdict: equal on 3 sets of inputs, largest error 1.2e-07 (relative 4e-08)
std::string verdict_line(const Verification& verification);

ExitStatus exit_status(Verdict verdict);

}  // namespace onnxhone::cli
