// Elementwise arithmetic and activations.
#include "kernels/tuned/vectors.h"

#include <cmath>
#include <functional>

#include "kernels/tuned/isa/axis_loops.h"
#include "kernels/tuned/isa/elementary.h"
#include "kernels/tuned/isa/places.h"

namespace onnxhone::tuned {
namespace {

// A store of a packet may alias anything, so the loops take what they need by value, to keep it in registers.
template <class T, class Function>
[[gnu::flatten, gnu::noinline]] void map(const T* input, T* output, int64_t count, Function function) {
  // Two packets at a time, because one polynomial alone leaves the multipliers waiting.
  for (; count >= 2 * lanes<T>; count -= 2 * lanes<T>, input += 2 * lanes<T>, output += 2 * lanes<T>) {
    const Packet<T> first = function(load(input));
    const Packet<T> second = function(load(input + lanes<T>));
    store(output, first);
    store(output + lanes<T>, second);
  }
  for_each_packet<T>(count, [=](auto at) { at.store(output, function(at.load(input))); });
}

template <class T>
void unary(const UnaryFunction<T>& function, const T* input, T* output, int64_t count) {
  using P = Packet<T>;
  using Math = Elementary<T>;
  const T alpha = function.alpha;
  const T beta = function.beta;
  const auto apply = [&](auto formula) { map(input, output, count, formula); };
  const auto clip_to_unit = [](P x) { return at_most(at_least(x, 0), 1); };
  switch (function.kind) {
    case Unary::abs: return apply([](P x) { return simd::pabs(x); });
    case Unary::neg: return apply([](P x) { return -x; });
    case Unary::relu: return apply([](P x) { return at_least(x, 0); });
    case Unary::clip: return apply([=](P x) { return at_most(at_least(x, alpha), beta); });
    case Unary::leaky_relu: return apply([=](P x) { return x < T{0} ? x * alpha : x; });
    case Unary::reciprocal: return apply([](P x) { return T{1} / x; });
    case Unary::sqrt: return apply([](P x) { return simd::psqrt(x); });
    case Unary::exp: return apply([](P x) { return Math::exp(x); });
    case Unary::log: return apply([](P x) { return simd::plog(x); });
    case Unary::tanh: return apply([](P x) { return Math::tanh(x); });
    case Unary::erf: return apply([](P x) { return Math::erf(x); });
    case Unary::sigmoid: return apply([](P x) { return Math::sigmoid(x); });
    case Unary::softplus: return apply([](P x) { return Math::softplus(x); });
    case Unary::elu: return apply([=](P x) { return (x < T{0} ? Math::expm1(x) * alpha : x) * beta; });
    case Unary::mish: return apply([](P x) { return x * Math::tanh_of_softplus(x); });
    case Unary::hard_sigmoid: return apply([=](P x) { return clip_to_unit(x * alpha + beta); });
    case Unary::hard_swish: return apply([=](P x) { return x * clip_to_unit(x * (T{1} / 6) + T{0.5}); });
    case Unary::swish: return apply([=](P x) { return x * Math::sigmoid(x * alpha); });
    case Unary::gelu:
      return apply([](P x) { return x * T{0.5} * (Math::erf(x * (std::numbers::sqrt2_v<T> / 2)) + T{1}); });
    case Unary::gelu_tanh:
      // (1 + tanh(u)) / 2 = sigmoid(2u)
      return apply([](P x) {
        constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
        return x * Math::sigmoid(x * multiply_add(x * x, splat<T>(linear * 0.044715), splat<T>(linear)));
      });
  }
}

// One row of an operand.
template <class T>
struct Run {
  const T* data;

  explicit Run(const T* first) : data(first) {}
  Packet<T> operator[](auto at) const { return at.load(data); }
};

template <class T>
struct Repeated {
  Packet<T> value;

  explicit Repeated(const T* first) : value(splat(*first)) {}
  Packet<T> operator[](auto /*at*/) const { return value; }
};

template <class Left, class Right, class T, class Function>
[[gnu::flatten, gnu::noinline]] void combine_rows(const BinaryBlock<T>& shared, Function function) {
  const BinaryBlock<T> block = shared;
  for (int64_t row = 0; row < block.rows; ++row) {
    const Left left(block.left.data + row * block.left.row_stride);
    const Right right(block.right.data + row * block.right.row_stride);
    T* output = block.output + row * block.columns;
    for_each_packet<T>(block.columns, [=](auto at) { at.store(output, function(left[at], right[at])); });
  }
}

template <class T, class Function>
void combine(const BinaryBlock<T>& block, Function function) {
  const bool left_runs = block.left.column_stride != 0;
  const bool right_runs = block.right.column_stride != 0;
  if (left_runs && right_runs) return combine_rows<Run<T>, Run<T>>(block, function);
  if (left_runs) return combine_rows<Run<T>, Repeated<T>>(block, function);
  if (right_runs) return combine_rows<Repeated<T>, Run<T>>(block, function);
  combine_rows<Repeated<T>, Repeated<T>>(block, function);
}

// False if the exponent is none of those that models use all the time.
template <class T>
bool common_power(const T* base, T exponent, T* output, int64_t count) {
  using P = Packet<T>;
  const auto apply = [&](auto formula) {
    map(base, output, count, formula);
    return true;
  };
  // Unlike sqrt, pow(x, 0.5) takes -0 to +0 and -inf to +inf.
  const auto root = [](P x) { return x == -std::numeric_limits<T>::infinity() ? -x : simd::psqrt(x + T{0}); };
  const auto square = [](P x) { return x * x; };
  if (exponent == 2) return apply(square);
  if (exponent == 3) return apply([](P x) { return x * x * x; });
  if (exponent == 4) return apply([=](P x) { return square(square(x)); });
  if (exponent == 1) return apply([](P x) { return x; });
  if (exponent == -1) return apply([](P x) { return T{1} / x; });
  if (exponent == -2) return apply([](P x) { return T{1} / x / x; });
  if (exponent == T{0.5}) return apply(root);
  if (exponent == T{-0.5}) return apply([=](P x) { return T{1} / root(x); });
  return false;
}

template <class T>
void power(const BinaryBlock<T>& block) {
  const bool one_exponent_per_run = block.left.column_stride == 1 && block.right.column_stride == 0;
  for (int64_t row = 0; row < block.rows; ++row) {
    const T* base = block.left.data + row * block.left.row_stride;
    const T* exponent = block.right.data + row * block.right.row_stride;
    T* output = block.output + row * block.columns;
    if (one_exponent_per_run && common_power(base, *exponent, output, block.columns)) continue;
    // The same formulas, so that a result does not depend on the layout of its tensor.
    for (int64_t i = 0; i < block.columns; ++i) {
      const T x = base[i * block.left.column_stride], power = exponent[i * block.right.column_stride];
      if (!common_power(&x, power, output + i, 1)) output[i] = std::pow(x, power);
    }
  }
}

template <class T>
void binary(Binary kind, const BinaryBlock<T>& block) {
  using P = Packet<T>;
  if (block.columns == 0) return;
  switch (kind) {
    case Binary::add: return combine(block, std::plus{});
    case Binary::sub: return combine(block, std::minus{});
    case Binary::mul: return combine(block, std::multiplies{});
    case Binary::div: return combine(block, std::divides{});
    case Binary::max: return combine(block, [](P a, P b) { return maximum(a, b); });
    case Binary::min: return combine(block, [](P a, P b) { return minimum(a, b); });
    case Binary::prelu: return combine(block, [](P x, P slope) { return x < T{0} ? x * slope : x; });
    case Binary::pow: return power(block);
  }
}

}  // namespace

template <class T>
VectorLoops<T> vector_loops() {
  VectorLoops<T> loops = axis_loops<T>();
  loops.binary = binary<T>;
  loops.unary = unary<T>;
  return loops;
}

template VectorLoops<float> vector_loops();
template VectorLoops<double> vector_loops();

}  // namespace onnxhone::tuned
