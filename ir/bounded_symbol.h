#pragma once

#include "ir/dim.h"

namespace onnxhone {

// The same symbol, known to be `least` or more.
Dim bounded_below(const Dim& symbol, int64_t least);

}  // namespace onnxhone
