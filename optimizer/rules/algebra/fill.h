#pragma once

#include <optional>

#include "ir/graph.h"

namespace onnxhone {

// The number in each element of a constant, or of a tensor that the graph is shown to fill with one.
std::optional<double> fill_value(const Value& value);

}  // namespace onnxhone
