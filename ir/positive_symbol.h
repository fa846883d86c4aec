#pragma once

#include "ir/dim.h"

namespace onnxhone {

// The same symbol, known to be 1 or more.
Dim as_positive(const Dim& symbol);

}  // namespace onnxhone
