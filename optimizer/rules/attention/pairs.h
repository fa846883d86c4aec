// A rotation turns pairs of channels: i and i + n/2 of n, or if they are interleaved, 2i and 2i + 1.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace onnxhone {

// The first and the second channel of each pair, as tensors of their own. They are taken from before any
// reshaping, so only the order of their elements is known.
struct Pairs {
  const Value* first;
  const Value* second;
  bool interleaved;
};
// For Concat(first, second) along the last axis, or for the two stacked along a new last axis and flattened.
std::optional<Pairs> as_pairs(const Value& x);

// Whether both channels of each pair are shown to hold the same number.
bool has_equal_pairs(const Value& table, bool interleaved);

}  // namespace onnxhone
