#pragma once

#include "optimizer/rules/weights/channel_step.h"

namespace onnxhone {

// map(operand), from copies of the nodes that compute the operand, with the map taken into their constants.
// Null if no constants nearby can take it without another reader noticing. The reader of `operand` must go.
const Value* with_map_upstream(Patch& patch, Use operand, const ChannelMap& map);

}  // namespace onnxhone
