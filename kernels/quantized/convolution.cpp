// ConvInteger and QLinearConv.
#include "kernels/linear/convolution.h"

#include "kernels/extensions/schemaless.h"
#include "kernels/operands.h"
#include "kernels/quantized/exact_sums.h"
#include "kernels/quantized/family.h"

namespace onnxhone {
namespace {

void check_per_filter(const ShapeCall& call, int input, const Dim& filters) {
  if (!call.has_input(input)) return;
  const Dims& shape = call.shape(input);
  require(may_be_single(shape) || (shape.size() == 1 && !differ(shape[0], filters)), "input ", input,
          " must be a scalar or have the shape [", filters, "], not ", shape);
}

// A list, shaped to broadcast along an axis that has `later_axes` after it.
Tensor along_axis(const Tensor& list, int64_t later_axes) {
  Shape shape(later_axes + 1, 1);
  shape[0] = list.size();
  return list.reshaped(std::move(shape));
}

Levels filters_of(const KernelCall& call, int input, int zero) {
  Levels filters = levels_of(call, input, zero);
  filters.zero = along_axis(filters.zero, filters.levels.rank() - 1);
  return filters;
}

// x, w, x_zero_point, w_zero_point
void conv_integer_shape(ShapeCall& call) {
  call.set_shape(0, convolution_shape(call.node(), call.shape(0), call.shape(1)));
  check_levels(call, 0, 2);
  check_levels(call, 1, 3);
  check_single(call, {2});
  check_per_filter(call, 3, call.shape(1)[0]);
}

void conv_integer(KernelCall& call) {
  store_sums(call, exact_convolution(call, levels_of(call, 0, 2), filters_of(call, 1, 3), 1, {}),
             call.output(0));
}

// x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, B
void qlinear_conv_shape(ShapeCall& call) {
  const Dims* bias = call.has_input(8) ? &call.shape(8) : nullptr;
  call.set_shape(0, convolution_shape(call.node(), call.shape(0), call.shape(3), bias));
  check_levels(call, 0, 2);
  check_levels(call, 3, 5);
  check_levels(call, 7, 7);
  check_floats(call, {1, 4, 6});
  check_element_type(call, 8, ElementType::int32);
  check_single(call, {1, 2, 6, 7});
  for (const int input : {4, 5}) check_per_filter(call, input, call.shape(3)[0]);
}

void qlinear_conv(KernelCall& call) {
  Tensor sums =
      exact_convolution(call, levels_of(call, 0, 2), filters_of(call, 3, 5), 3, optional_input(call, 8));
  Tensor scale = joint_scale(call, call.input(1), along_axis(call.input(4), sums.rank() - 2));
  requantize(call, std::move(sums), std::move(scale), 6);
}

template <int Weights>
Dim work(const ShapeCall& call) {
  return product(call.output_shape(0)) * product(std::span(call.shape(Weights)).subspan(1));
}

}  // namespace

Operators quantized_convolution_operators() {
  return {
      {.name = "ConvInteger", .shape = conv_integer_shape, .kernel = conv_integer, .multiply_adds = work<1>},
      {.name = "QLinearConv", .shape = qlinear_conv_shape, .kernel = qlinear_conv, .multiply_adds = work<3>},
  };
}

}  // namespace onnxhone
