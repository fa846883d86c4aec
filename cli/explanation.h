#pragma once

#include "api/explanation.h"

namespace onnxhone::cli {

// Two lines for each entry, however many nodes it has.
std::string explanation_text(const api::Explanation& explanation);

// The nodes that were not lowered, by operator and reason. Of many, only the first few of each group.
std::string leftovers_text(std::span<const api::Leftover> leftovers);

}  // namespace onnxhone::cli
