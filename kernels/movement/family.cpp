#include "kernels/movement/family.h"

namespace onnxhone {

Operators movement_operators() { return joined({}); }

}  // namespace onnxhone
