#include "kernels/extensions/family.h"

namespace onnxhone {

Operators extension_operators() {
  return joined({distance_operators(), experimental_operators(), fused_product_operators(), gelu_operators(),
                 layer_normalization_operators()});
}

}  // namespace onnxhone
