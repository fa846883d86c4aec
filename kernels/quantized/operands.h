// The inputs of quantized operators. Each check passes over an optional input that is left out.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

// Exporters write the parameter of a whole tensor both as a scalar and as a list of one.
bool may_be_single(const Dims& shape);
void check_single(const ShapeCall& call, std::initializer_list<int> inputs);

void check_element_type(const ShapeCall& call, int input, ElementType type);
// Input `levels` has a type of 8 bits that the operator allows, and its zero point has the same.
void check_levels(const ShapeCall& call, int levels, int zero);

// The numbers of a quantized tensor, but for their scale. The zero point broadcasts to the levels.
struct Levels {
  Tensor levels;
  Tensor zero;
};

// A zero point that is left out is 0.
Levels levels_of(const KernelCall& call, int levels, int zero);

}  // namespace onnxhone
