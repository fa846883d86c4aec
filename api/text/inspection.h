#pragma once

#include "api/inspect.h"

namespace onnxhone::api {

// A column for each model and, for two, one for the change.
std::string summary_of(const InspectReport& report);

}  // namespace onnxhone::api
