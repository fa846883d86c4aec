// Sums of products of 8-bit levels, less their zero points, on the tuned loops for floats.
//
// A float32 holds every integer up to 2^24, so a sum whose terms' magnitudes add up to no more is exact in
// any order. The sums are float32 where that is shown, and otherwise float64, which is exact up to 2^53.
#pragma once

#include "kernels/quantized/operands.h"

namespace onnxhone {

// a * b + addend, as kernels/linear/matrix_product.h has it, for operands of rank 2 or more.
struct LevelProduct {
  Levels a;
  Levels b;
  // The node's input that b is. If it is a weight, it is prepared once for all runs.
  int b_input;
  bool transpose_a = false;
  bool transpose_b = false;
  // int32, optional.
  Tensor addend;
};

// `shape` is that of the product.
Tensor exact_product(const KernelCall& call, const LevelProduct& product, Shape shape);

// With the node's attributes, in the shape of its result. `bias` is int32, optional. Padding counts as the
// zero point.
Tensor exact_convolution(const KernelCall& call, const Levels& input, const Levels& weights,
                         int weights_input, const Tensor& bias);

// Sums that int32 cannot hold wrap.
void store_sums(const KernelCall& call, const Tensor& sums, Tensor& result);

// The scale of a product, where the two broadcast.
Tensor joint_scale(const KernelCall& call, const Tensor& a, const Tensor& b);

// sums * scale, in the type of the scale.
Tensor scaled_sums(const KernelCall& call, Tensor sums, const Tensor& scale);

// Result 0 = saturate(round(sums * (scale / result's scale)) + result's zero point). Those two are the inputs
// `result_scale` and the next.
void requantize(KernelCall& call, Tensor sums, Tensor scale, int result_scale);

}  // namespace onnxhone
