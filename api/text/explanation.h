#pragma once

#include "api/explanation.h"

namespace onnxhone::api {

// Two lines for each entry, however many nodes it has.
std::string explanation_text(const Explanation& explanation);

// The nodes that were not lowered, by operator and reason. Of many, only the first few of each group.
std::string leftovers_text(std::span<const Leftover> leftovers);

}  // namespace onnxhone::api
