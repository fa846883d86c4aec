#include "kernels/containers/family.h"

namespace onnxhone {

Operators container_operators() {
  return joined(
      {optional_operators(), sequence_map_operators(), sequence_operators(), sequence_split_operators()});
}

}  // namespace onnxhone
