// MatMul and Gemm.
#include <algorithm>

#include "ir/convert.h"
#include "kernels/linear/family.h"
#include "kernels/linear/matrix_product.h"

namespace onnxhone {
namespace {

void matmul_shape(ShapeCall& call) { call.set_shape(0, matrix_product_shape(call.shape(0), call.shape(1))); }

void matmul(KernelCall& call) {
  multiply_into(call, {.a = call.input(0), .b = call.input(1), .b_input = 1, .is_result = true},
                call.output(0));
}

Dim matmul_work(const ShapeCall& call) { return product(call.output_shape(0)) * call.shape(0).back(); }

// The shape of A or B after its transposition.
Dims gemm_operand(const ShapeCall& call, int index) {
  if (!call.type(index).shape) return {Dim::unknown(), Dim::unknown()};
  Dims shape = call.shape(index);
  require(shape.size() == 2, index == 0 ? "A" : "B", " must be a matrix, but has the shape ", shape);
  if (call.node().flag(index == 0 ? "transA" : "transB")) std::ranges::reverse(shape);
  return shape;
}

// Before opset 7, C should only broadcast if an attribute says so. Converters often left that out.
void gemm_shape(ShapeCall& call) {
  Dims shape = matrix_product_shape(gemm_operand(call, 0), gemm_operand(call, 1));
  if (call.has_input(2) && call.type(2).shape) check_broadcasts_to(call.shape(2), shape);
  call.set_shape(0, std::move(shape));
}

Tensor scaled(const Tensor& tensor, float factor) {
  if (factor == 1) return tensor;
  std::vector<double> values = to_doubles(tensor);
  for (double& value : values) value *= factor;
  return converted(Tensor::of(tensor.shape(), values),
                   is_float(tensor.type()) ? tensor.type() : ElementType::float64);
}

// Y = alpha * A * B + beta * C. As in BLAS, a beta of 0 ignores C even if it holds NaN.
void gemm(KernelCall& call) {
  const Node& node = call.node();
  const float alpha = node.get<float>("alpha");
  const float beta = node.get<float>("beta");
  const MatrixProduct product{
      .a = call.input(0),
      .b = call.input(1),
      .transpose_a = node.flag("transA"),
      .transpose_b = node.flag("transB"),
      .scale = alpha,
      .addend = call.has_input(2) && beta != 0 ? scaled(call.input(2), beta) : Tensor(),
      .b_input = 1,
      .is_result = true};
  Tensor& result = call.output(0);
  if (is_float(result.type()) || (alpha == 1 && (beta == 1 || !product.addend))) {
    return multiply_into(call, product, result);
  }
  // Integers with factors are computed in float64 and truncated.
  const auto widened = [](const Tensor& tensor) {
    return tensor ? converted(tensor, ElementType::float64) : tensor;
  };
  convert_into(multiply(call, {widened(product.a), widened(product.b), product.transpose_a,
                               product.transpose_b, alpha, widened(product.addend)}),
               result);
}

Dim gemm_work(const ShapeCall& call) { return product(call.output_shape(0)) * gemm_operand(call, 0)[1]; }

}  // namespace

Operators matmul_operators() {
  return {
      {.name = "MatMul",
       .shape = matmul_shape,
       .kernel = matmul,
       .traits = Trait::reads_stored_weight | Trait::takes_tail,
       .multiply_adds = matmul_work},
      {.name = "Gemm",
       .shape = gemm_shape,
       .kernel = gemm,
       .traits = Trait::reads_stored_weight | Trait::any_rank | Trait::takes_tail,
       .multiply_adds = gemm_work},
  };
}

}  // namespace onnxhone
