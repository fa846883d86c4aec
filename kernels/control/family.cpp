#include "kernels/control/family.h"

namespace onnxhone {

Operators control_operators() { return joined({if_operators(), loop_operators(), scan_operators()}); }

}  // namespace onnxhone
