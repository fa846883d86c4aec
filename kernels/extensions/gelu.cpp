// The forms of Gelu in com.microsoft.
#include "kernels/extensions/family.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/math/elementwise.h"

namespace onnxhone {
namespace {

using tuned::Unary;

void biased_shape(ShapeCall& call) {
  check_arity(call.node(), {.most_inputs = 2});
  check_floats(call, {0, 1});
  if (call.has_input(1)) {
    require(call.rank(0) >= 1 && call.rank(1) == 1 && !differ(call.shape(1)[0], call.shape(0).back()),
            "the bias ", call.shape(1), " does not match the last axis of ", call.shape(0));
  }
  same_shape(call);
}

void required_bias_shape(ShapeCall& call) {
  check_arity(call.node(), {.required = {0, 1}, .most_inputs = 2});
  biased_shape(call);
}

// gelu(x + bias)
template <Unary Form>
void biased_kernel(KernelCall& call) {
  if (!call.has_input(1)) return apply_tuned(call, {Form});
  Tensor& y = call.output_in_place({0});
  apply_tuned(call, tuned::Binary::add, call.input(0), call.input(1), y);
  apply_tuned(call, {Form}, y, y);
}

void quick_gelu_kernel(KernelCall& call) {
  apply_tuned(call, {Unary::swish, call.node().get<float>("alpha", 1.702F)});
}

}  // namespace

Operators gelu_operators() {
  return in_microsoft_domain({
      {"Gelu", float_function_shape, tuned_kernel<Unary::gelu>},
      {"BiasGelu", required_bias_shape, biased_kernel<Unary::gelu>},
      {"FastGelu", biased_shape, biased_kernel<Unary::gelu_tanh>},
      {"QuickGelu", float_function_shape, quick_gelu_kernel},
  });
}

}  // namespace onnxhone
