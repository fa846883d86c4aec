#pragma once

#include <span>

#include "kernels/operator.h"

namespace onnxhone {

// All operators that we can run, sorted by domain and name.
std::span<const Operator> all_operators();

// Null if we cannot run the operator at the schema's opset.
const Operator* find_operator(const Schema& schema);

}  // namespace onnxhone
