// What rename, extract and infer-shapes say. `output_path` is empty for a result in memory.
#pragma once

#include "api/extract.h"
#include "api/infer_shapes.h"
#include "api/rename.h"

namespace onnxhone::api {

std::string summary_of(const RenameReport& report, const std::string& output_path);
std::string summary_of(const ExtractReport& report, const std::string& output_path);
std::string summary_of(const ShapesReport& report, const std::string& output_path);

}  // namespace onnxhone::api
