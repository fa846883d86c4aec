#pragma once

#include "api/options.h"

namespace onnxhone::api {

// Data of a type that people save by accident is converted to the input's, with an entry in `notes`: a float
// to another float, an integer to another integer, and NumPy's defaults (float64, int64 and int32) to either.
// Floats may be rounded, but it is an error if one overflows or if an integer would change.
void convert_to_declared_type(const Graph& graph, NamedDatum& feed, Strings& notes);

// Reads the files that `options` names, converts all feeds, and fails unless all that it gives fits the
// model.
InputSpec read_inputs(const Model& model, const InputOptions& options, Strings& notes);

// The same, with the other inputs generated, for a run with `run_options`.
std::vector<NamedDatum> complete_inputs(const Model& model, const InputOptions& options,
                                        const onnxhone::RunOptions& run_options, Strings& notes);

}  // namespace onnxhone::api
