#include "kernels/math/family.h"

namespace onnxhone {

Operators math_operators() {
  return joined({activation_operators(), arithmetic_operators(), logic_operators(), unary_operators()});
}

}  // namespace onnxhone
