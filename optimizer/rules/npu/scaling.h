// What the rules that lower arithmetic share.
#pragma once

#include "optimizer/rules/weights/channel_step.h"

namespace onnxhone {

// The size of axis 1, if it is known and not 0.
std::optional<int64_t> channel_count(const Value& x);

// The map of this many channels on axis 1, as a BatchNormalization with mean 0, variance 1 and epsilon 0.
const Value& normalized(Patch& patch, const Value& x, const ChannelMap& map, int64_t channels);

// Why a node cannot be lowered as arithmetic on floats. Empty if it can.
std::string_view type_obstacle(const Node& node);

// Why a Div must not become a product with the reciprocal. Empty if it may.
std::string_view reciprocal_obstacle(const Node& division);

// Whether the step lies between a Div that must stay and the node that rounds or compares its quotient.
bool carries_exact_quotient(const Node& step);

}  // namespace onnxhone
