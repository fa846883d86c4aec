#pragma once

#include "api/optimize.h"

namespace onnxhone::api {

// What was asked to be explained, the counts of operators before and after, the time, and the files that were
// written. `output_path` is empty for a result in memory.
std::string summary_of(const OptimizeReport& report, const std::string& output_path);

// With the notes and the verdict, for a front end that has one stream.
std::string full_text(const OptimizeReport& report, const std::string& output_path);

// Which rule failed where, and the flags that repeat the repair and the fault.
std::string repairs_text(const RepairReport& report);
// Of repairs, and of a result that was not checked.
Strings warnings_of(const OptimizeReport& report);

// Why the verification rejected the result. Empty if it did not.
std::string rejection_of(const OptimizeReport& report);

}  // namespace onnxhone::api
