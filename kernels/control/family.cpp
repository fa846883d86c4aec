#include "kernels/control/family.h"

namespace onnxhone {

Operators control_operators() { return joined({}); }

}  // namespace onnxhone
