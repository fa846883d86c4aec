#pragma once

#include "ir/datum.h"
#include "verify/layers/report.h"

namespace onnxhone {

// Nothing unless both are tensors of numbers, of one size.
std::optional<Distance> distance_between(const Datum& original, const Datum& candidate);

}  // namespace onnxhone
