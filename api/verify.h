#pragma once

#include "api/dump.h"
#include "api/options.h"
#include "verify/verify.h"

namespace onnxhone::api {

struct VerifyOptions : CommonOptions {
  // If either is set, NumPy's `allclose` rule takes the place of the error ratio, with 0 for the other.
  std::optional<double> rtol, atol;
  // If set, the values within the graphs are compared too.
  std::optional<LayerOptions> layers;
  // Where to write both sides of each layer, if anywhere. It implies `layers`.
  std::string dump_folder;
  DumpFormat dump_format = DumpFormat::npy;
  // For each run.
  RunLimits limits = default_verify_limits;

  // As the verifier takes them, once the inputs have been read.
  onnxhone::VerifyOptions with_inputs(InputSpec spec) const;
};

// The inputs are those of `original`.
Verification verify(const Model& original, const Model& candidate, const VerifyOptions& options = {});

// Holds the model, layer by layer, against what another runtime made of it: an .npz file or a folder of ONNX
// test data. No input is generated: each must be in `options` or in the recording. A name in an .npz file may
// have `name_suffix` after that of its value.
Verification verify_against(const Model& model, const std::string& recording_path,
                            const VerifyOptions& options = {}, std::string_view name_suffix = "");

}  // namespace onnxhone::api
