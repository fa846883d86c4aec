#include "kernels/network/family.h"

namespace onnxhone {

Operators network_operators() {
  return joined({recurrent_operators(), resize_operators(), suppression_operators()});
}

}  // namespace onnxhone
