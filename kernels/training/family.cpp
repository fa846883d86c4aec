#include "kernels/training/family.h"

namespace onnxhone {

Operators training_operators() { return joined({loss_operators(), update_operators()}); }

}  // namespace onnxhone
