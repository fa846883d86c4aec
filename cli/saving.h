// What the commands that write a model share.
#pragma once

#include "cli/command.h"
#include "ir/save.h"

namespace onnxhone::cli {

Option external_data_flag(SaveOptions& options);

// As in: wrote out.onnx and out.onnx.data
std::string wrote(const std::string& path, const SavedModel& saved);

}  // namespace onnxhone::cli
