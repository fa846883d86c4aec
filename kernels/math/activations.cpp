// Activation functions of one operand, and Clip.
#include "kernels/math/activations.h"

#include <cmath>
#include <limits>

#include "ir/convert.h"
#include "kernels/math/elementwise.h"
#include "kernels/math/family.h"
#include "kernels/math/inference.h"

namespace onnxhone {
namespace {

using tuned::Unary;

float alpha_of(const KernelCall& call) { return call.node().get<float>("alpha"); }

void relu_kernel(KernelCall& call) {
  if (is_float(call.input(0).type())) return apply_tuned(call, {Unary::relu});
  map_input(call, signed_integers, []<class T>(T x) { return x < 0 ? T{} : x; });
}

Dim positive_part(const Dim& x) { return max(x, 0); }

void leaky_relu_kernel(KernelCall& call) { apply_tuned(call, {Unary::leaky_relu, alpha_of(call)}); }

void swish_kernel(KernelCall& call) { apply_tuned(call, {Unary::swish, alpha_of(call)}); }

void hard_sigmoid_kernel(KernelCall& call) {
  apply_tuned(call, {Unary::hard_sigmoid, alpha_of(call), call.node().get<float>("beta")});
}

void elu_kernel(KernelCall& call) { apply_tuned(call, {Unary::elu, alpha_of(call), 1}); }

void selu_kernel(KernelCall& call) {
  apply_tuned(call, {Unary::elu, alpha_of(call), call.node().get<float>("gamma")});
}

void celu_kernel(KernelCall& call) {
  const float alpha = alpha_of(call);
  map_input(call, floats, [=](auto x) { return x < 0 ? alpha * std::expm1(x / alpha) : x; }, costly_element);
}

void softsign_kernel(KernelCall& call) {
  map_input(call, floats, [](auto x) { return x / (1 + std::abs(x)); });
}

void thresholded_relu_kernel(KernelCall& call) {
  map_input(call, floats, [alpha = alpha_of(call)](auto x) { return x > alpha ? x : 0; });
}

// Truncates, and keeps the low bits. NaN, and what no 64-bit integer holds, give 0.
template <class T>
T wrapped(long double value) {
  if (value >= 0 && value < 0x1p64L) return static_cast<T>(static_cast<uint64_t>(value));
  return value < 0 && value >= -0x1p63L ? static_cast<T>(static_cast<int64_t>(value)) : 0;
}

void shrink_kernel(KernelCall& call) {
  const float lambda = call.node().get<float>("lambd");
  const float bias = call.node().get<float>("bias");
  const auto shrink = [=](auto x) { return x < -lambda ? x + bias : x > lambda ? x - bias : 0; };
  if (!is_integer(call.input(0).type())) return map_input(call, floats, shrink);
  // A long double holds every 64-bit integer, which a double does not.
  map_input(call, integers, [&]<class T>(T x) { return wrapped<T>(shrink(static_cast<long double>(x))); });
}

Unary gelu_form(const Node& node) {
  const std::string& form = node.get<std::string>("approximate");
  require(form == "none" || form == "tanh", R"("approximate" must be "none" or "tanh", not )", quote(form));
  return form == "tanh" ? Unary::gelu_tanh : Unary::gelu;
}

void gelu_shape(ShapeCall& call) {
  gelu_form(call.node());
  same_shape(call);
}

void gelu_kernel(KernelCall& call) { apply_tuned(call, {gelu_form(call.node())}); }

void clip_shape(ShapeCall& call) {
  for (int i = 1; i < call.input_count(); ++i) check_single_number(call, i);
  same_shape(call);
}

// A bound that is left out is the end of the type's finite range, so infinities are clipped too.
void clip_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Tensor low = call.parameter("min");
  const Tensor high = call.parameter("max");
  if (is_ordinary_float(x.type())) {
    const double limit = largest_finite(x.type());
    const tuned::UnaryFunction<double> clip{Unary::clip, low ? to_double(low) : -limit,
                                            high ? to_double(high) : limit};
    if (!is_half(x.type())) return apply_tuned(call, clip);
    Tensor values = temporary_as(call, x, ElementType::float32);
    apply_tuned(call, clip, values, values);
    return convert_into(values, call.output(0));
  }
  dispatch(integers, x.type(), [&]<class T>() {
    const T least = low ? static_cast<T>(to_int(low)) : std::numeric_limits<T>::min();
    const T most = high ? static_cast<T>(to_int(high)) : std::numeric_limits<T>::max();
    map_input(call, Types<T>{}, [=](T value) { return std::min(std::max(value, least), most); });
  });
}

std::optional<Dims> clip_elements(const ShapeCall& call) {
  std::optional<Dims> elements = call.elements(0);
  if (!elements || !is_signed_integer(call.element_type(0))) return std::nullopt;
  for (const std::string_view name : {"min", "max"}) {
    if (!call.has(name)) continue;
    const std::optional<Dims> bound = call.elements(name);
    if (!bound) return std::nullopt;
    for (Dim& element : *elements)
      element = name == "min" ? max(element, bound->at(0)) : min(element, bound->at(0));
  }
  return elements;
}

}  // namespace

double largest_finite(ElementType type) {
  if (type == ElementType::float16) return 0x1.ffcp15;
  if (type == ElementType::bfloat16) return 0x1.fep127;
  return type == ElementType::float32 ? std::numeric_limits<float>::max()
                                      : std::numeric_limits<double>::max();
}

Operators activation_operators() {
  return {
      {"Relu", same_shape, relu_kernel, Trait::none, unary_elements<positive_part>},
      {"LeakyRelu", same_shape, leaky_relu_kernel},
      {"ThresholdedRelu", same_shape, thresholded_relu_kernel},
      {"Clip", clip_shape, clip_kernel, Trait::handles_half | Trait::any_rank, clip_elements},
      {"Shrink", same_shape, shrink_kernel},
      {"Elu", same_shape, elu_kernel},
      {"Selu", same_shape, selu_kernel},
      {"Celu", same_shape, celu_kernel},
      {"Sigmoid", same_shape, tuned_kernel<Unary::sigmoid>},
      {"HardSigmoid", same_shape, hard_sigmoid_kernel},
      {"Swish", same_shape, swish_kernel},
      {"HardSwish", same_shape, tuned_kernel<Unary::hard_swish>},
      {"Gelu", gelu_shape, gelu_kernel},
      {"Softplus", same_shape, tuned_kernel<Unary::softplus>},
      {"Mish", same_shape, tuned_kernel<Unary::mish>},
      {"Softsign", same_shape, softsign_kernel},
  };
}

}  // namespace onnxhone
