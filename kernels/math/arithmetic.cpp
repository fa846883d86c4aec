// Arithmetic with broadcasting. Integers wrap.
#include <cmath>

#include "ir/convert.h"
#include "kernels/math/elementwise.h"
#include "kernels/math/family.h"
#include "kernels/math/inference.h"

namespace onnxhone {
namespace {

using tuned::Binary;

// A result that is not empty reads every element of its operands.
template <class T>
void check_divisors(const Tensor& divisors) {
  const std::span<const T> values = divisors.values<T>();
  require(std::ranges::find(values, T{0}) == values.end(), "integer division by zero");
}

// Dividing the least integer by it overflows, and traps on x86.
template <class T>
bool is_minus_one(T value) {
  return std::cmp_equal(value, -1);
}

template <class T>
void combine_integers(const KernelCall& call, Binary kind, const Tensor& a, const Tensor& b, Tensor& y) {
  const auto apply = [&](auto function) { map_elements<T, T>(call, {&a, &b}, y, function); };
  switch (kind) {
    case Binary::add: return apply([](T p, T q) -> T { return wrapping(p) + wrapping(q); });
    case Binary::sub: return apply([](T p, T q) -> T { return wrapping(p) - wrapping(q); });
    case Binary::mul: return apply([](T p, T q) -> T { return wrapping(p) * wrapping(q); });
    case Binary::max: return apply([](T p, T q) { return p < q ? q : p; });
    case Binary::min: return apply([](T p, T q) { return q < p ? q : p; });
    case Binary::prelu:
      return apply([](T x, T slope) {
        return std::cmp_less(x, 0) ? static_cast<T>(wrapping(x) * wrapping(slope)) : x;
      });
    case Binary::div:
      check_divisors<T>(b);
      return apply(
          [](T p, T q) { return is_minus_one(q) ? static_cast<T>(-wrapping(p)) : static_cast<T>(p / q); });
    case Binary::pow: throw std::logic_error("an integer power has operands of two types");
  }
}

void combine(const KernelCall& call, Binary kind, const Tensor& a, const Tensor& b, Tensor& y) {
  if (is_float(y.type())) return apply_tuned(call, kind, a, b, y);
  dispatch(integers, y.type(), [&]<class T>() { combine_integers<T>(call, kind, a, b, y); });
}

// Any number of inputs, from the left.
Tensor& combine_inputs(KernelCall& call, Binary kind) {
  if (call.input_count() == 1) {
    Tensor& y = call.output(0);
    convert_into(call.input(0), y);
    return y;
  }
  Tensor& y = call.output_in_place({0, 1});
  combine(call, kind, call.input(0), right_operand(call), y);
  for (int i = 2; i < call.input_count(); ++i) combine(call, kind, y, call.input(i), y);
  return y;
}

template <Binary Kind>
void arithmetic_kernel(KernelCall& call) {
  combine_inputs(call, Kind);
}

void mean_kernel(KernelCall& call) {
  Tensor& y = combine_inputs(call, Binary::add);
  apply_tuned(call, Binary::div, y, converted(Tensor::scalar<int64_t>(call.input_count()), y.type()), y);
}

void mod_shape(ShapeCall& call) {
  const int64_t fmod = call.node().get<int64_t>("fmod");
  require(fmod == 0 || fmod == 1, "\"fmod\" must be 0 or 1, not ", fmod);
  require(fmod == 1 || !is_float(call.element_type(0)), "\"fmod\" must be 1 for floating-point inputs");
  broadcast_shape(call);
}

// The remainder has the sign of the dividend if `fmod` is set, and else that of the divisor.
void mod_kernel(KernelCall& call) {
  const bool floored = !call.node().flag("fmod");
  Tensor& y = call.output_in_place({0, 1});
  dispatch(numbers, y.type(), [&]<class T>() {
    if constexpr (std::is_integral_v<T>) check_divisors<T>(call.input(1));
    const auto remainder = [=](T a, T b) -> T {
      if constexpr (std::is_integral_v<T>) {
        const T rest = is_minus_one(b) ? 0 : a % b;
        return floored && rest != 0 && std::cmp_less(rest, 0) != std::cmp_less(b, 0) ? rest + b : rest;
      } else {
        return std::fmod(a, b);
      }
    };
    map_elements<T, T>(call, {&call.input(0), &call.input(1)}, y, remainder, costly_element);
  });
}

// Exact, where pow on doubles would round. A negative power is truncated like a quotient.
template <class T, class Exponent>
T integer_power(T base, Exponent exponent) {
  if (std::cmp_less(exponent, 0)) {
    require(base != 0, "integer division by zero: 0 has no negative power");
    if (base != 1 && base != -1) return 0;
  }
  auto power = wrapping(T{1});
  auto square = wrapping(base);
  for (auto bits = wrapping(exponent); bits != 0; bits /= 2, square *= square) {
    if (bits % 2 == 1) power *= square;
  }
  return static_cast<T>(power);
}

void integer_powers(const KernelCall& call, const Tensor& base, const Tensor& given, Tensor& y) {
  const Tensor exponent =
      temporary_as(call, given, is_signed_integer(given.type()) ? ElementType::int64 : ElementType::uint64);
  dispatch(Types<int32_t, int64_t>{}, y.type(), [&]<class T>() {
    dispatch(Types<int64_t, uint64_t>{}, exponent.type(), [&]<class Exponent>() {
      for_each_run({&base, &exponent}, y, costly_element, call.team(), [](const BroadcastRun& run) {
        const auto* bases = static_cast<const T*>(run.operands[0]);
        std::transform(bases, bases + run.count, static_cast<const Exponent*>(run.operands[1]),
                       static_cast<T*>(run.result), integer_power<T, Exponent>);
      });
    });
  });
}

bool holds_exactly(ElementType type, const Tensor& tensor) {
  return tensor.type() == type ||
         (tensor.size() == 1 && to_double(converted(tensor, type)) == to_double(tensor));
}

void pow_kernel(KernelCall& call) {
  Tensor& y = call.output_in_place({0});
  const Tensor& base = call.input(0);
  const Tensor exponent = right_operand(call);
  if (is_integer(y.type()) && is_integer(exponent.type())) return integer_powers(call, base, exponent, y);
  if (is_float(y.type()) && holds_exactly(y.type(), exponent)) {
    return apply_tuned(call, Binary::pow, base, temporary_as(call, exponent, y.type()), y);
  }
  constexpr ElementType wide = ElementType::float64;
  Tensor power = call.temporary(wide, y.shape());
  apply_tuned(call, Binary::pow, temporary_as(call, base, wide), temporary_as(call, exponent, wide), power);
  convert_into(power, y);
}

// Sizes are taken not to overflow. That is no longer safe beside a constant such as Slice's "to the end".
bool may_wrap(const Dim& a, const Dim& b) {
  const auto is_huge = [](const Dim& x) {
    return x.is_constant() && (below(x, -(int64_t{1} << 32)) || below(int64_t{1} << 32, x));
  };
  return (is_huge(a) && !b.is_constant()) || (is_huge(b) && !a.is_constant());
}

Dim sum_of(const Dim& a, const Dim& b) { return may_wrap(a, b) ? Dim::unknown() : a + b; }
Dim difference_of(const Dim& a, const Dim& b) { return may_wrap(a, b) ? Dim::unknown() : a - b; }

Dim product_of(const Dim& a, const Dim& b) {
  if (a == 0 || b == 0) return 0;
  return may_wrap(a, b) ? Dim::unknown() : a * b;
}

// Rounded towards zero, which is the floor only where the signs agree.
Dim quotient_of(const Dim& a, const Dim& b) {
  if (const std::optional<Dim> exact = exact_quotient(a, b)) return *exact;
  const auto sign_of = [](const Dim& x) { return at_most(0, x) ? 1 : at_most(x, 0) ? -1 : 0; };
  const int sign_a = sign_of(a);
  const int sign_b = sign_of(b);
  if (sign_a == 0 || sign_b == 0) return Dim::unknown();
  return floor_div(a * sign_a, b * sign_b) * (sign_a * sign_b);
}

std::optional<Dims> mod_elements(const ShapeCall& call) {
  const bool floored = !call.node().flag("fmod");
  return map_symbolic(call, [=](std::span<const Dim> x) {
    return x[0] - x[1] * (floored ? floor_div(x[0], x[1]) : quotient_of(x[0], x[1]));
  });
}

}  // namespace

Operators arithmetic_operators() {
  return {
      {"Add", broadcast_shape, arithmetic_kernel<Binary::add>, Trait::none, binary_elements<sum_of>},
      {"Sub", broadcast_shape, arithmetic_kernel<Binary::sub>, Trait::none, binary_elements<difference_of>},
      {"Mul", broadcast_shape, arithmetic_kernel<Binary::mul>, Trait::none, binary_elements<product_of>},
      {"Div", broadcast_shape, arithmetic_kernel<Binary::div>, Trait::none, binary_elements<quotient_of>},
      {"Max", broadcast_shape, arithmetic_kernel<Binary::max>, Trait::none, binary_elements<max>},
      {"Min", broadcast_shape, arithmetic_kernel<Binary::min>, Trait::none, binary_elements<min>},
      {"Mod", mod_shape, mod_kernel, Trait::none, mod_elements},
      {"Pow", broadcast_shape, pow_kernel},
      {"PRelu", broadcast_shape, arithmetic_kernel<Binary::prelu>},
      {"Sum", broadcast_shape, arithmetic_kernel<Binary::add>},
      {"Mean", broadcast_shape, mean_kernel},
  };
}

}  // namespace onnxhone
