// QLinearConv and its like round a sum that no observer sees. Against DequantizeLinear, Conv, QuantizeLinear,
// a few elements round the other way, and all that follows differs. So they are run as those three steps.
#pragma once

#include <optional>
#include <string_view>

#include "ir/model.h"

namespace onnxhone {

// Of the local functions that take their place.
inline constexpr std::string_view unfused_domain = "onnxhone.unfused";

// A copy in which each such node calls a function with those steps. Nothing if `other` has as many of each.
std::optional<Model> unfuse_quantized(const Model& model, const Model& other);

}  // namespace onnxhone
