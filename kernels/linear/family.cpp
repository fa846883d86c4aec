#include "kernels/linear/family.h"

namespace onnxhone {

Operators linear_operators() {
  return joined(
      {convolution_operators(), det_operators(), einsum_operators(), matmul_operators(), pool_operators()});
}

}  // namespace onnxhone
