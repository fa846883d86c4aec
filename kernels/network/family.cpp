#include "kernels/network/family.h"

namespace onnxhone {

Operators network_operators() { return joined({}); }

}  // namespace onnxhone
