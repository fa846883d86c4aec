// CausalConvWithState: a depthwise convolution of the carried state followed by the input.
#include "kernels/attention/family.h"
#include "kernels/attention/shapes.h"
#include "kernels/linear/window.h"
#include "kernels/math/elementwise.h"
#include "kernels/movement/copy.h"
#include "kernels/operands.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

enum Input { input, weight, bias, past_state };

enum class Activation { none, silu, swish };

Activation activation_of(const Node& node) {
  return choice_of<Activation>(node, "activation", {"none", "silu", "swish"});
}

void convolution_shape(ShapeCall& call) {
  const Dims& x = call.shape(input);
  const Dims& w = call.shape(weight);
  require(x.size() == 3 && w.size() == 3, "the input and the weight must have rank 3, not the shapes ", x,
          " and ", w);
  check_shape(w, {x[1], 1, w[2]}, "the weight");
  require(w[2] != 0, "the kernel must not be empty");
  const Dims state{x[0], x[1], w[2] - 1};
  if (call.has_input(bias)) check_shape(call.shape(bias), {x[1]}, "the bias");
  if (call.has_input(past_state)) check_shape(call.shape(past_state), state, "past_state");
  activation_of(call.node());
  call.set_shape(0, x);
  call.set_shape(1, state);
}

Dim convolution_work(const ShapeCall& call) { return product(call.shape(input)) * call.shape(weight)[2]; }

void convolution_kernel(KernelCall& call) {
  const Tensor& x = call.input(input);
  const int64_t taps = call.input(weight).dim(2);
  const Tensor state = call.has_input(past_state)
                           ? call.input(past_state)
                           : expanded(call, Tensor::zeros(x.type(), {}), {x.dim(0), x.dim(1), taps - 1});
  const Tensor all = concatenated(call, std::array{state, x}, 2);
  if (call.has_output(1)) call.set_output(1, sliced(call, all, 2, x.dim(2), taps - 1));

  Tensor& y = call.output(0);
  if (y.size() == 0) return;
  const WindowAxes window =
      window_axes({.kernel = {taps}, .strides = {1}, .dilations = {1}, .pads = {0, 0}}, all.shape());
  dispatch(floats, x.type(), [&]<class T>() {
    call.build().loops<T>().products.convolve(
        {.batch = x.dim(0),
         .groups = x.dim(1),
         .input_channels = 1,
         .output_channels = 1,
         .window = window,
         .input = all.values<T>().data(),
         .weights = call.input(weight).values<T>().data(),
         .output = y.writable<T>().data(),
         .epilogue = {.row_bias = call.has_input(bias) ? call.input(bias).values<T>().data() : nullptr}},
        call.team());
  });
  if (activation_of(call.node()) != Activation::none) apply_tuned(call, {tuned::Unary::swish, 1}, y, y);
}

}  // namespace

Operators causal_convolution_operators() {
  return {{.name = "CausalConvWithState",
           .shape = convolution_shape,
           .kernel = convolution_kernel,
           .multiply_adds = convolution_work}};
}

}  // namespace onnxhone
