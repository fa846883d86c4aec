// MatMulInteger and QLinearMatMul, and onnxruntime's QGemm, MatMulIntegerToFloat and DynamicQuantizeMatMul.
#include "ir/convert.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/operands.h"
#include "kernels/quantized/exact_sums.h"
#include "kernels/quantized/family.h"
#include "kernels/quantized/quantization.h"
#include "kernels/reduction/formulas.h"

namespace onnxhone {
namespace {

// The left operand has a scale and a zero point for each row, and the right one for each column.
enum class Side { left, right };

// A vector is a row on the left, and a column on the right.
Dims as_matrices(Dims shape, Side side) {
  if (shape.size() == 1) shape.insert(side == Side::left ? shape.begin() : shape.end(), 1);
  return shape;
}

// The shape in which a parameter broadcasts to its operand.
Dims as_parameter(Dims shape, Side side) {
  if (shape.size() == 1 && side == Side::left) shape.emplace_back(1);
  return shape;
}

Tensor reshaped_as(Dims (*rule)(Dims, Side), const Tensor& tensor, Side side) {
  return tensor.reshaped(*to_constants(rule(to_dims(tensor.shape()), side)));
}

void check_per_line(const ShapeCall& call, int input, const Dims& operand, Side side) {
  if (!call.has_input(input)) return;
  Dims lines = as_matrices(operand, side);
  lines.end()[side == Side::left ? -1 : -2] = 1;
  in_context([&] { return text_of("input ", input, " must be per ", side == Side::left ? "row" : "column"); },
             [&] { check_broadcasts_to(as_parameter(call.shape(input), side), lines); });
}

void check_operand(const ShapeCall& call, int levels, int zero, Side side) {
  check_levels(call, levels, zero);
  check_per_line(call, zero, call.shape(levels), side);
}

// The sums keep the axis of a vector, so that the operands' parameters broadcast to them.
Tensor matmul_sums(const KernelCall& call, const Levels& a, const Levels& b, int b_input) {
  const auto arranged = [](const Levels& operand, Side side) {
    return Levels{reshaped_as(as_matrices, operand.levels, side),
                  reshaped_as(as_parameter, operand.zero, side)};
  };
  const LevelProduct product{arranged(a, Side::left), arranged(b, Side::right), b_input};
  const Dims shape =
      matrix_product_shape(to_dims(product.a.levels.shape()), to_dims(product.b.levels.shape()));
  return exact_product(call, product, *to_constants(shape));
}

Dim matmul_work(const ShapeCall& call) { return product(call.output_shape(0)) * call.shape(0).back(); }

// A, B, a_zero_point, b_zero_point
void matmul_integer_shape(ShapeCall& call) {
  call.set_shape(0, matrix_product_shape(call.shape(0), call.shape(1)));
  check_operand(call, 0, 2, Side::left);
  check_operand(call, 1, 3, Side::right);
}

void matmul_integer(KernelCall& call) {
  store_sums(call, matmul_sums(call, levels_of(call, 0, 2), levels_of(call, 1, 3), 1), call.output(0));
}

// a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point
void qlinear_matmul_shape(ShapeCall& call) {
  call.set_shape(0, matrix_product_shape(call.shape(0), call.shape(3)));
  check_operand(call, 0, 2, Side::left);
  check_operand(call, 3, 5, Side::right);
  check_levels(call, 7, 7);
  check_floats(call, {1, 4, 6});
  check_per_line(call, 1, call.shape(0), Side::left);
  check_per_line(call, 4, call.shape(3), Side::right);
  check_single(call, {6, 7});
}

void qlinear_matmul(KernelCall& call) {
  requantize(call, matmul_sums(call, levels_of(call, 0, 2), levels_of(call, 3, 5), 3),
             joint_scale(call, reshaped_as(as_parameter, call.input(1), Side::left), call.input(4)), 6);
}

// These operators stand for a MatMulInteger, a Cast, a Mul and an Add, so the factors and the bias, which are
// the inputs `floats`, broadcast to the result.
void set_float_result(ShapeCall& call, std::initializer_list<int> floats) {
  Dims shape = matrix_product_shape(call.shape(0), call.shape(1));
  check_floats(call, floats);
  for (const int input : floats) {
    if (call.has_input(input) && !may_be_single(call.shape(input)))
      check_broadcasts_to(call.shape(input), shape);
  }
  call.set_type(0, Type::tensor(call.element_type(*floats.begin()), std::move(shape)));
}

void store_floats(KernelCall& call, Tensor sums, const Tensor& a_scale, const Tensor& b_scale,
                  const Tensor& bias) {
  const auto plain = [](const Tensor& factor) { return factor.size() == 1 ? factor.reshaped({}) : factor; };
  sums = sums.reshaped(call.output_shape(0));
  Tensor y = scaled_sums(call, std::move(sums), plain(joint_scale(call, a_scale, b_scale)));
  call.set_output(0, bias ? combined(call, tuned::Binary::add, std::move(y), plain(bias)) : y);
}

// A, B, a_scale, b_scale, a_zero_point, b_zero_point, bias
void matmul_to_float_shape(ShapeCall& call) {
  check_arity(call.node(), {.required = {0, 1, 2, 3}, .most_inputs = 7});
  set_float_result(call, {2, 3, 6});
  check_operand(call, 0, 4, Side::left);
  check_operand(call, 1, 5, Side::right);
}

void matmul_to_float(KernelCall& call) {
  store_floats(call, matmul_sums(call, levels_of(call, 0, 4), levels_of(call, 1, 5), 1), call.input(2),
               call.input(3), optional_input(call, 6));
}

// A, B, b_scale, b_zero_point, bias
void dynamic_matmul_shape(ShapeCall& call) {
  check_arity(call.node(), {.required = {0, 1, 2}, .most_inputs = 5});
  set_float_result(call, {2, 4});
  check_floats(call, {2, 0});
  check_operand(call, 1, 3, Side::right);
}

void dynamic_matmul(KernelCall& call) {
  const DynamicQuantization a = quantized_dynamically(call, call.input(0));
  store_floats(call, matmul_sums(call, {a.levels, a.zero}, levels_of(call, 1, 3), 1), a.scale, call.input(2),
               optional_input(call, 4));
}

// The shape of A or B after its transposition.
Dims gemm_operand(const ShapeCall& call, int input, std::string_view transposed) {
  Dims shape = call.shape(input);
  require(shape.size() == 2, "input ", input, " must be a matrix, but has the shape ", shape);
  if (call.node().flag(transposed)) std::ranges::reverse(shape);
  return shape;
}

// A, a_scale, a_zero_point, B, b_scale, b_zero_point, C, y_scale, y_zero_point
void qgemm_shape(ShapeCall& call) {
  check_arity(call.node(), {.required = {0, 1, 3, 4}, .most_inputs = 9});
  const Dims b = gemm_operand(call, 3, "transB");
  Dims shape = matrix_product_shape(gemm_operand(call, 0, "transA"), b);
  check_levels(call, 0, 2);
  check_levels(call, 3, 5);
  check_levels(call, 8, 8);
  check_floats(call, {1, 4, 7});
  check_element_type(call, 6, ElementType::int32);
  check_single(call, {1, 2, 7, 8});
  for (const int input : {4, 5}) check_per_line(call, input, b, Side::right);
  if (call.has_input(6)) check_broadcasts_to(call.shape(6), shape);
  require(call.has_input(7) == call.has_input(8), "y_scale and y_zero_point must be given together");
  call.set_type(0, Type::tensor(call.element_type(call.has_input(8) ? 8 : 1), std::move(shape)));
}

// Y = alpha * a_scale * b_scale * (A * B + C), quantized if there is a y_scale.
void qgemm(KernelCall& call) {
  const Node& node = call.node();
  LevelProduct product{.a = levels_of(call, 0, 2),
                       .b = levels_of(call, 3, 5),
                       .b_input = 3,
                       .transpose_a = node.flag("transA"),
                       .transpose_b = node.flag("transB"),
                       .addend = optional_input(call, 6)};
  if (product.transpose_b) product.b.zero = product.b.zero.reshaped({product.b.zero.size(), 1});
  Tensor sums = exact_product(call, product, call.output_shape(0));
  const Tensor alpha = converted(Tensor::scalar(node.get<float>("alpha", 1)), call.input(1).type());
  Tensor scale = joint_scale(call, joint_scale(call, alpha, call.input(1)), call.input(4));
  if (call.has_input(7)) return requantize(call, std::move(sums), std::move(scale), 7);
  call.set_output(0, scaled_sums(call, std::move(sums), scale));
}

Dim qgemm_work(const ShapeCall& call) {
  return product(call.output_shape(0)) * gemm_operand(call, 0, "transA")[1];
}

}  // namespace

Operators quantized_matmul_operators() {
  const Operators standard{
      {.name = "MatMulInteger",
       .shape = matmul_integer_shape,
       .kernel = matmul_integer,
       .multiply_adds = matmul_work},
      {.name = "QLinearMatMul",
       .shape = qlinear_matmul_shape,
       .kernel = qlinear_matmul,
       .multiply_adds = matmul_work},
  };
  const Operators microsoft{
      {.name = "MatMulIntegerToFloat",
       .shape = matmul_to_float_shape,
       .kernel = matmul_to_float,
       .multiply_adds = matmul_work},
      {.name = "DynamicQuantizeMatMul",
       .shape = dynamic_matmul_shape,
       .kernel = dynamic_matmul,
       .multiply_adds = matmul_work},
      {.name = "QGemm", .shape = qgemm_shape, .kernel = qgemm, .multiply_adds = qgemm_work},
  };
  return joined({standard, in_microsoft_domain(microsoft)});
}

}  // namespace onnxhone
