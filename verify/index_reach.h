#pragma once

#include "ir/graph.h"

namespace onnxhone {

// The largest element of an index that the graph builds from sizes, as in Range(0, total) + row * total.
// Unknown for any other. It takes all terms to be positive, so it is a guide for choosing sizes, not a bound.
Dim largest_index(const Value& indices);

}  // namespace onnxhone
