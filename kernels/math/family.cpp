#include "kernels/math/family.h"

namespace onnxhone {

Operators math_operators() { return joined({}); }

}  // namespace onnxhone
