#pragma once

#include "interpreter/engine.h"

namespace onnxhone {

// What a run is given, in the types that it computes in. A step widens the tensors that it reads, but does
// not look into sequences and maps.
Datum with_items_as_held(const Engine& engine, const Datum& datum);

}  // namespace onnxhone
