#include "kernels/quantized/family.h"

namespace onnxhone {

Operators quantized_operators() {
  return joined({quantization_operators(), quantized_convolution_operators(), quantized_matmul_operators(),
                 matmul_nbits_operators(), qlinear_operators()});
}

}  // namespace onnxhone
