#pragma once

#include "api/explanation.h"

namespace onnxhone::cli {

// Two lines for each entry, however many nodes it has.
std::string explanation_text(const api::Explanation& explanation);

}  // namespace onnxhone::cli
