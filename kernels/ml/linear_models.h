#pragma once

#include "kernels/ml/operands.h"

namespace onnxhone::ml {

// Fails unless the attribute `name` holds `count` vectors with an element per feature of input 0.
void check_vectors(const ShapeCall& call, std::string_view name, int64_t count);

// x · vectorsᵀ + offsets, in float64. There is no offset, one for all, or one per vector.
Tensor affine_scores(const KernelCall& call, const Tensor& x, const Floats& vectors, int64_t count,
                     const Floats& offsets);

// For a node in which each row of the input meets each coefficient and each support vector.
Dim coefficient_work(const ShapeCall& call);

}  // namespace onnxhone::ml
