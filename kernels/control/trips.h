// How often a node runs its body. Unknown if that cannot be told. The body must have its facts.
#pragma once

#include "kernels/shape_call.h"

namespace onnxhone {

Dim loop_trips(const ShapeCall& call);
Dim scan_trips(const ShapeCall& call);

}  // namespace onnxhone
