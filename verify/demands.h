// What a graph needs of the elements of its inputs, found from the nodes that read them.
#pragma once

#include <optional>

#include "verify/categories.h"
#include "verify/inputs.h"

namespace onnxhone {

struct Demand {
  // Outside these the graph would fail.
  std::optional<int64_t> least;
  Dims at_most;
  // Where results are finite and of a moderate size, as positive values are for Log.
  std::optional<Interval> domain;
  // Rows of ones, then zeros. A row of zeros alone would leave attention nothing to attend to.
  bool is_mask = false;
  // Elements that are known to do, such as a shape for a Reshape.
  std::optional<Dims> elements;
  // The one value that is known to do for all elements, such as the length of a cache.
  std::optional<Dim> fill;
  ColumnCategories categories;
};

struct Demands {
  // In the order of the graph's inputs.
  std::vector<Demand> inputs;
  // Strings that the graph may tell apart.
  Strings words;
  // Whether every operator in the graph has one accepted result for NaN. Relu and Max, say, do not.
  bool defines_nan = true;
};

// The past and the new tokens of a GroupQueryAttention node together.
Dim attended_length(const Node& node);

// The graph must have its facts.
Demands find_demands(const Graph& graph);

}  // namespace onnxhone
