#pragma once

#include "api/import.h"

namespace onnxhone::api {

// These are as those for an optimization.
std::string summary_of(const ImportReport& report, const std::string& output_path);
std::string full_text(const ImportReport& report, const std::string& output_path);
Strings warnings_of(const ImportReport& report);
std::string rejection_of(const ImportReport& report);

// Of the optimization and of the translation.
std::string verdict_lines(const ImportReport& report);

}  // namespace onnxhone::api
