#pragma once

#include "ir/graph.h"

namespace onnxhone {

// Whether a BatchNormalization uses the statistics of its input, rather than the mean and variance that it
// is given. Each era says so in its own way: `is_test`, the extra outputs, then `training_mode`.
bool is_training(const Node& batch_normalization);

}  // namespace onnxhone
