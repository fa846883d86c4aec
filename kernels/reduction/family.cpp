#include "kernels/reduction/family.h"

namespace onnxhone {

Operators reduction_operators() {
  return joined({batch_normalization_operators(), cumulative_operators(), normalization_operators(),
                 ranking_operators(), reduce_operators(), row_normalization_operators(),
                 softmax_operators()});
}

}  // namespace onnxhone
