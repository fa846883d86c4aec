#pragma once

#include "cli/command.h"

namespace onnxhone {
struct RunLimits;
}

namespace onnxhone::cli {

// --scale-limits, for the commands that check a model.
Option limits_option(RunLimits& limits);

}  // namespace onnxhone::cli
