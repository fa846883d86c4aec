// Fourier transforms, and the windows and filter banks that go with them.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators signal_operators();

Operators filter_operators();
Operators fourier_operators();

}  // namespace onnxhone
