#pragma once

namespace onnx {
class ModelProto;
}

namespace onnxhone {

// Fails if the nodes, functions or sparse tensors of the whole model are past their limits (ir/limits.h).
void check_totals(const onnx::ModelProto& model);

}  // namespace onnxhone
