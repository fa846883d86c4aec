// NumPy's matmul on tensors, for every operator that multiplies matrices.
#pragma once

#include <optional>

#include "kernels/kernel_call.h"
#include "kernels/tuned/products.h"

namespace onnxhone {

// All but the last two axes broadcast. A vector counts as a row of a or a column of b, and its axis is
// dropped.
Dims matrix_product_shape(const Dims& a, const Dims& b);

// scale * a * b + addend. Integers wrap, and take no scale.
struct MatrixProduct {
  // Of one numeric type. If that is float64, either may still be float32. Floats may have any alignment.
  const Tensor& a;
  const Tensor& b;
  // These swap the last two axes.
  bool transpose_a = false;
  bool transpose_b = false;
  double scale = 1;
  // Of the result's type, and of a shape that broadcasts to the result's.
  Tensor addend;
  // The node's input that b is, if b is the whole of one. It is then packed once for all runs.
  std::optional<int> b_input;
  // Whether it is the node's result as it stands, so that it may take the call's tail.
  bool is_result = false;
};

// `result` has as many elements as the product, in any shape. It overlaps no operand.
void multiply_into(const KernelCall& call, const MatrixProduct& product, Tensor& result);

// A new tensor of a's type: multiply(call, {.a = queries, .b = keys, .transpose_b = true, .scale = 0.125})
Tensor multiply(const KernelCall& call, const MatrixProduct& product);

// A tensor of T, or of float32 where T is double, as the tuned loops read it.
template <class T>
tuned::Elements<T> stored_elements(const Tensor& tensor) {
  require(tensor.type() == element_type_of<T>() || tensor.type() == ElementType::float32, "cannot multiply ",
          tensor, " as ", element_type_of<T>());
  return {tensor.bytes().data(), byte_size(tensor.type())};
}

}  // namespace onnxhone
