#include "kernels/generators/family.h"

namespace onnxhone {

Operators generator_operators() {
  return joined({cast_operators(), constant_operators(), pattern_operators(), random_operators()});
}

}  // namespace onnxhone
