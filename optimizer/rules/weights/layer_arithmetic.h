// The new weights and biases of layers.
#pragma once

#include <string_view>

#include "optimizer/rules/weights/layer.h"

namespace onnxhone {

// Whether a changed copy of the constant would grow the file notably, because the original must stay.
bool is_costly_to_change(const Value& constant);

// Whether x * scale + shift * scale loses many digits that (x + shift) * scale keeps.
bool scales_large_shift(const Numbers& shift, const Numbers& scale, ElementType type);
// The same for the bias of one linear layer under the weights of the next.
bool product_would_cancel(const WeightedLayer& first, const WeightedLayer& second);

// Whether a rewrite may leave more weights than it finds.
enum class Growth { forbidden, allowed };

// Why map(layer(x)) or layer(map(x)) cannot be the layer with other weights. Empty if it can.
std::string_view obstacle_after(const WeightedLayer& layer, const ChannelMap& map,
                                Growth growth = Growth::forbidden);
std::string_view obstacle_before(const WeightedLayer& layer, const ChannelMap& map);

// map(layer(x)) and layer(map(x)), where there is no obstacle.
const Value& with_map_after(Patch& patch, const WeightedLayer& layer, const Value& x, const ChannelMap& map);
const Value& with_map_before(Patch& patch, const WeightedLayer& layer, const Value& x, const ChannelMap& map);

// The bias with which the layer gives layer(x + shift) for x. The layer must not pad.
const Value& bias_for_shifted_input(Patch& patch, const WeightedLayer& layer, const Numbers& shift);

// constant * factor, for any constant of floats.
bool can_scale(const Value& constant, double factor);
const Value& scaled(Patch& patch, const Value& constant, double factor);

}  // namespace onnxhone
