// What the commands that write a model share.
#pragma once

#include "cli/command.h"
#include "ir/save.h"

namespace onnxhone::cli {

Option external_data_flag(SaveOptions& options);

}  // namespace onnxhone::cli
