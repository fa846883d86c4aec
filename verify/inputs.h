// Inputs for a model: those that the user gives, and generated ones for the rest.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "interpreter/engine.h"

namespace onnxhone {

// Both ends are included.
struct Interval {
  double low = 0, high = 0;
};

struct InputSpec {
  // --input and --inputs. Their shapes settle the symbolic sizes that they have.
  std::vector<NamedDatum> feeds;
  // --dim, by symbol.
  std::map<std::string, int64_t> sizes;
  // --input-shape, by input. These too settle the symbolic sizes that they have.
  std::map<std::string, Shape> shapes;
  // --range, by input.
  std::map<std::string, Interval> ranges;
  uint64_t seed = 0;
};

// The symbols that `sizes` and `shapes` settle. Fails if a shape does not fit its input, or if two disagree.
std::map<std::string, int64_t> asked_sizes(const Graph& graph, const InputSpec& spec);

// Fails on a name that the model does not have, a feed or shape that does not fit its input, an empty range
// and a negative size.
void check_input_spec(const Model& model, const InputSpec& spec);

// The spec's feeds, and a generated one for each other input that has no initializer. If it generates any, it
// runs the model to see that they fit, and fails with the cause and the flag that would help if none do.
std::vector<NamedDatum> generate_inputs(const Model& model, const InputSpec& spec,
                                        const RunOptions& options = {});

}  // namespace onnxhone
