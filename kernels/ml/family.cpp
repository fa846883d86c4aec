#include "kernels/ml/family.h"

namespace onnxhone {

Operators ml_operators() {
  Operators operators =
      joined({encoder_operators(), linear_model_operators(), map_operators(), preprocessing_operators(),
              support_vector_operators(), tree_ensemble_operators()});
  for (Operator& op : operators) op.domain = "ai.onnx.ml";
  return operators;
}

}  // namespace onnxhone
