#pragma once

#include "api/options.h"

namespace onnxhone::api {

struct RunOptions : CommonOptions {
  // Compute, keep and return every float16, bfloat16 and float32 in float64.
  bool float64 = false;
  // Return all of `exposed_values` as the outputs.
  bool all = false;
};

struct RunReport {
  // Given and generated.
  std::vector<NamedDatum> inputs;
  std::vector<NamedDatum> outputs;
  double run_ms = 0;
  Strings notes;
};

RunReport run(const Model& model, const RunOptions& options = {});

// Writes the outputs to an .npz file or, with the inputs, to a folder of ONNX test data. With `all`, an
// .npz file has the inputs too, after the outputs.
RunReport run_file(const std::string& model_path, const std::string& output_path,
                   const RunOptions& options = {});

}  // namespace onnxhone::api
