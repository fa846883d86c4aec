#pragma once

#include <optional>

#include "ir/graph.h"

namespace onnxhone {

// Min(Max(x, low), high) on floats, with low <= high.
struct Clamp {
  const Value& x;
  double low, high;
};

// Of a Relu, a Clip with constant bounds, or a Max or Min with one number.
std::optional<Clamp> as_clamp(const Node& node);

}  // namespace onnxhone
