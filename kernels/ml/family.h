// The operators of ai.onnx.ml: classical models, and the steps that prepare their features.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators ml_operators();

Operators encoder_operators();
Operators linear_model_operators();
Operators map_operators();
Operators preprocessing_operators();
Operators support_vector_operators();
Operators tree_ensemble_operators();

}  // namespace onnxhone
