#pragma once

#include <span>

#include "ir/tensor.h"

namespace onnxhone {

// Integers wrap. Max and min propagate NaN. On bools, add is "or" and mul is "and".
enum class Accumulation { add, mul, max, min };

// Combines block i of `source` into block positions[i] of `target`, in the order of i. A negative position
// drops its block. Blocks are as in copy.h. Both tensors have one real or bool type.
void accumulate_blocks(Accumulation kind, const Tensor& source, std::span<const int64_t> positions,
                       int64_t block_size, Tensor& target);

}  // namespace onnxhone
