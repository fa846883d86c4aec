// Which nodes a ChannelMap can change places with.
#pragma once

#include <optional>

#include "optimizer/rules/weights/channel_step.h"

namespace onnxhone {

enum class Towards : uint8_t { input, result };

// The map that does on the other side of the node what `map` does on this one, between input 0 and result 0.
std::optional<ChannelMap> carried_across(const Node& node, const ChannelMap& map, Towards side);

// Whether the map is a factor that may move across arithmetic. The values on its way are scaled by it, so
// they must have range to spare.
bool may_cross_arithmetic(const ChannelMap& map, ElementType type);

// Whether the node is the factor 1/2 of a spelled-out Gelu, which runtimes look for.
bool is_half_of_gelu(const Node& node);
// The same for the weight and the bias of a spelled-out normalization.
bool ends_normalization(const Node& node);

}  // namespace onnxhone
