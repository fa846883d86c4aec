#pragma once

#include "optimizer/rules/weights/layer.h"

namespace onnxhone {

// second(first(x)) as one layer, for two layers of matrices. The second must not transpose its input.
const Value& merged_products(Patch& patch, const WeightedLayer& first, const WeightedLayer& second);

}  // namespace onnxhone
