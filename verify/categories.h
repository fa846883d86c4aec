// The values that the encoders of ai.onnx.ml know. Each column of a table has its own, and random values
// would be none of them.
#pragma once

#include <map>
#include <unordered_map>

#include "ir/graph.h"

namespace onnxhone {

struct Categories {
  // Strings or numbers. Not empty.
  Tensor known;
  // Whether the graph fails on any other value.
  bool is_closed = false;
  // How many elements apart the values of the column lie.
  int64_t stride = 1;
};

// By position along the last axis. The keys of a map are its column 0.
using ColumnCategories = std::map<int64_t, Categories>;

// For the inputs that encoders read. The graph must have its facts.
std::unordered_map<const Value*, ColumnCategories> find_categories(const Graph& graph);

}  // namespace onnxhone
