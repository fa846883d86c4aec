#pragma once

#include "ir/model.h"

namespace onnxhone {

// The same model at a later opset of ai.onnx, with the IR version that this opset needs. Names and metadata
// are kept. A local function that can be converted only with knowledge of its caller is inlined.
// Fails if `opset` is out of range, and on a node that has no equivalent there.
Model raise_opset(Model model, int opset);

}  // namespace onnxhone
