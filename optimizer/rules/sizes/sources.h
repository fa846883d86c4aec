#pragma once

#include "optimizer/patch.h"

namespace onnxhone {

// The rule shorten-size, but only where a Shape alone gives the sizes.
Outcome shorten_size_without_gather(const Node& node, Patch& patch);

}  // namespace onnxhone
