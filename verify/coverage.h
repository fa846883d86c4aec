// Tells whether trials that agree have checked anything. Outputs that are NaN, empty, or the same whatever
// the inputs would agree after almost any fault.
#pragma once

#include <span>

#include "ir/graph.h"

namespace onnxhone {

// What is known of an output without a run.
struct OutputFreedom {
  // All that it can hold is known, so any run checks it.
  bool is_fixed = false;
  // Whether it depends on elements that the user could choose otherwise than the draws do.
  bool follows_elements = false;
  // Whether its shape may depend on more than the sizes of the inputs.
  bool has_open_shape = false;
};

// `graph` must have its facts. `varied` are the inputs that have such elements.
std::vector<OutputFreedom> find_output_freedom(const Graph& graph, const Values& varied);

class Coverage {
 public:
  explicit Coverage(const std::vector<OutputFreedom>& outputs);

  // Takes the original's outputs in a trial. Returns whether any has something to compare.
  bool add(std::span<const Datum> outputs);

  bool is_checked(size_t index) const;
  bool checks_anything() const;

 private:
  struct Output {
    OutputFreedom freedom;
    int samples = 0;
    bool has_varied = false;
    // The largest so far, until it has varied.
    Datum sample;
  };

  std::vector<Output> outputs_;
};

}  // namespace onnxhone
