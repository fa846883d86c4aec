// Mathematical functions of one operand.
#include <cmath>

#include "ir/convert.h"
#include "kernels/math/elementwise.h"
#include "kernels/math/family.h"
#include "kernels/math/inference.h"

namespace onnxhone {
namespace {

using tuned::Unary;

template <float (*InFloat)(float), double (*InDouble)(double)>
void libm_kernel(KernelCall& call) {
  const auto function = []<class T>(T x) {
    if constexpr (std::is_same_v<T, float>) {
      return InFloat(x);
    } else {
      return InDouble(x);
    }
  };
  map_input(call, floats, function, costly_element);
}

void abs_kernel(KernelCall& call) {
  const ElementType type = call.input(0).type();
  if (is_float(type)) return apply_tuned(call, {Unary::abs});
  map_input(call, integers, [](auto x) { return std::cmp_less(x, 0) ? -wrapping(x) : wrapping(x); });
}

void neg_kernel(KernelCall& call) {
  if (is_float(call.input(0).type())) return apply_tuned(call, {Unary::neg});
  map_input(call, signed_integers, [](auto x) { return -wrapping(x); });
}

void sign_kernel(KernelCall& call) {
  // What is neither positive nor negative is zero or NaN, and stays. Adding 0 takes the sign off a zero.
  map_input(call, numbers, []<class T>(T x) {
    return x > T{} ? T{1} : T{} > x ? static_cast<T>(-1) : x + T{};
  });
}

// Opset 9 allows integers, whose result is truncated.
void erf_kernel(KernelCall& call) {
  if (!is_integer(call.input(0).type())) return apply_tuned(call, {Unary::erf});
  Tensor values = temporary_as(call, call.input(0), ElementType::float64);
  apply_tuned(call, {Unary::erf}, values, values);
  convert_into(values, call.output(0));
}

template <class Predicate>
void classify(KernelCall& call, const Predicate& predicate) {
  const Tensor& given = call.input(0);
  const Tensor x = is_small_float(given.type()) ? temporary_as(call, given, ElementType::float32) : given;
  dispatch(floats, x.type(), [&]<class T>() { map_elements<T>(call, {&x}, call.output(0), predicate); });
}

void is_nan_kernel(KernelCall& call) {
  classify(call, [](auto x) { return std::isnan(x); });
}

void is_inf_kernel(KernelCall& call) {
  const bool negative = call.node().flag("detect_negative");
  const bool positive = call.node().flag("detect_positive");
  classify(call, [=](auto x) { return std::isinf(x) && (x < 0 ? negative : positive); });
}

Dim negated(const Dim& x) { return -x; }
Dim magnitude(const Dim& x) { return max(x, -x); }
Dim sign_of(const Dim& x) { return min(max(x, -1), 1); }

}  // namespace

Operators unary_operators() {
  return {
      {"Abs", same_shape, abs_kernel, Trait::none, unary_elements<magnitude>},
      {"Neg", same_shape, neg_kernel, Trait::none, unary_elements<negated>},
      {"Sign", same_shape, sign_kernel, Trait::none, unary_elements<sign_of>},
      {"Reciprocal", same_shape, tuned_kernel<Unary::reciprocal>},
      {"Sqrt", same_shape, tuned_kernel<Unary::sqrt>},
      {"Exp", same_shape, tuned_kernel<Unary::exp>},
      {"Log", same_shape, tuned_kernel<Unary::log>},
      {"Tanh", same_shape, tuned_kernel<Unary::tanh>},
      {"Erf", same_shape, erf_kernel},
      {"Floor", same_shape, libm_kernel<floorf, floor>},
      {"Ceil", same_shape, libm_kernel<ceilf, ceil>},
      // Halves go to the even neighbour, as in the default rounding mode.
      {"Round", same_shape, libm_kernel<rintf, rint>},
      {"Sin", same_shape, libm_kernel<sinf, sin>},
      {"Cos", same_shape, libm_kernel<cosf, cos>},
      {"Tan", same_shape, libm_kernel<tanf, tan>},
      {"Asin", same_shape, libm_kernel<asinf, asin>},
      {"Acos", same_shape, libm_kernel<acosf, acos>},
      {"Atan", same_shape, libm_kernel<atanf, atan>},
      {"Sinh", same_shape, libm_kernel<sinhf, sinh>},
      {"Cosh", same_shape, libm_kernel<coshf, cosh>},
      {"Asinh", same_shape, libm_kernel<asinhf, asinh>},
      {"Acosh", same_shape, libm_kernel<acoshf, acosh>},
      {"Atanh", same_shape, libm_kernel<atanhf, atanh>},
      {"IsNaN", same_shape, is_nan_kernel},
      {"IsInf", same_shape, is_inf_kernel},
  };
}

}  // namespace onnxhone
