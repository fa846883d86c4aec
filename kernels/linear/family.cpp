#include "kernels/linear/family.h"

namespace onnxhone {

Operators linear_operators() { return joined({}); }

}  // namespace onnxhone
