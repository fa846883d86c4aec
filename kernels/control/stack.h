// The scanned values of Loop and Scan: a tensor is taken apart along an axis, or built up along a new one.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

// The item at `index` along `axis`, without that axis.
Tensor item_at(const KernelCall& call, const Tensor& tensor, int64_t axis, int64_t index);
// A negative axis counts from the back, here and below.
Type item_type(const Type& type, int64_t axis);

// The items must have one type and shape, and there must be some.
Tensor stack(const KernelCall& call, std::span<const Tensor> items, int64_t axis);
// Zeros of the type `item`, for a body that has not run. The sizes that it leaves open are 0.
Tensor blank_item(const KernelCall& call, const Type& item);
Tensor empty_stack(const KernelCall& call, const Type& item, int64_t axis);
Type stack_type(const Type& item, const Dim& count, int64_t axis);

}  // namespace onnxhone
