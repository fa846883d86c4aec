#pragma once

#include "optimizer/patch.h"

namespace onnxhone {

// The rule merge-strided-slices, but never with a Gather that puts the channels in order.
Outcome merge_phases_without_gather(const Node& concat, Patch& patch);

}  // namespace onnxhone
