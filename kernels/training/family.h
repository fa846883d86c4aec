// Losses, and the steps of optimizers that train a model.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators training_operators();

Operators loss_operators();
Operators update_operators();

}  // namespace onnxhone
