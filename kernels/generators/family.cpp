#include "kernels/generators/family.h"

namespace onnxhone {

Operators generator_operators() { return joined({constant_operators()}); }

}  // namespace onnxhone
