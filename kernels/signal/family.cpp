#include "kernels/signal/family.h"

namespace onnxhone {

Operators signal_operators() { return joined({filter_operators(), fourier_operators()}); }

}  // namespace onnxhone
