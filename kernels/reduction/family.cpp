#include "kernels/reduction/family.h"

namespace onnxhone {

Operators reduction_operators() { return joined({}); }

}  // namespace onnxhone
