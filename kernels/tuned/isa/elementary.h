// exp and the functions built on it, on packets, without branches. kernels/tuned/vectors.h states their
// errors, and bench/fit_polynomials.py derives the coefficients.
#pragma once

#include <array>
#include <bit>
#include <limits>
#include <numbers>

#include "kernels/tuned/isa/packet.h"

namespace onnxhone::tuned {

// Polynomials list their highest power first:
//   exp   (e^r - 1 - r) / r^2       for |r| <= ln(2) / 2
//   erf   erf(x) / x - 1            in x^2, for |x| <= 1
//   erfc  log(erfc(x))              in x - 1, for 1 <= x <= erf_limit
template <class T>
struct Approximation;

template <>
struct Approximation<float> {
  using Bits = uint32_t;
  // The high part has so few bits that its product with an exponent is exact.
  static constexpr float ln2_high = 0x1.62e4p-1F;
  static constexpr float ln2_low = 1.42860682e-6F;
  // Beyond its limits, a function rounds to the value that it tends to.
  static constexpr float exp_low_limit = -104;
  static constexpr float exp_high_limit = 89;
  static constexpr float tanh_limit = 10;
  static constexpr float erf_limit = 4;
  static constexpr std::array exp{1.39453119e-3F, 8.36666321e-3F, 4.16663000e-2F, 0.166665417F, 0.5F};
  static constexpr std::array erf{7.88738512e-5F, -8.02031672e-4F, 5.18947574e-3F, -2.68544133e-2F,
                                  0.112835994F,   -0.376126271F,   0.128379166F};
  static constexpr std::array erfc{1.66646223e-4F, -1.76037108e-3F, 9.81049489e-3F, -4.14584684e-2F,
                                   -0.843127665F,  -2.63896610F,    -1.84960553F};
};

template <>
struct Approximation<double> {
  using Bits = uint64_t;
  static constexpr double ln2_high = 0x1.62e42feep-1;
  static constexpr double ln2_low = 1.9082149292705877e-10;
  static constexpr double exp_low_limit = -746;
  static constexpr double exp_high_limit = 710;
  static constexpr double tanh_limit = 20;
  static constexpr double erf_limit = 6;
  static constexpr std::array exp{2.0924183613549415e-09,
                                  2.5109071936472102e-08,
                                  2.7557243555133254e-07,
                                  2.7557244107651668e-06,
                                  2.480158735976814e-05,
                                  0.00019841269886215906,
                                  0.0013888888888867069,
                                  0.008333333333321608,
                                  0.0416666666666667,
                                  0.16666666666666677,
                                  0.5};
  static constexpr std::array erf{-7.800488836123209e-10, 1.372258895769278e-08,   -1.6209083324188346e-07,
                                  1.6447505161657196e-06, -1.4924743611911022e-05, 0.0001205529526370418,
                                  -0.000854832598772473,  0.0052239776073807215,   -0.026866170643270803,
                                  0.11283791670945217,    -0.3761263890318355,     0.12837916709551256};
  static constexpr std::array erfc{1.728176989308092e-11,   -3.6027122158211506e-10, 3.1785461168679307e-09,
                                   -1.373126208099944e-08,  7.494089915142978e-09,   2.9807826480201043e-07,
                                   -2.2574245100528086e-06, 9.79488718991766e-06,    -2.7287483269434953e-05,
                                   2.634190409171623e-05,   0.00023729995054554267,  -0.0019778971734884547,
                                   0.01003382454215746,     -0.041561097965782855,   -0.8431072563622448,
                                   -2.638967514234723,      -1.8496055099332485};
};

template <class T>
class Elementary {
  using P = Packet<T>;
  using Table = Approximation<T>;

 public:
  static P exp(P x) {
    // Masked attention is full of such arguments, and underflow is slow on some processors.
    const auto vanishes = x < Table::exp_low_limit;
    const auto [n, rest] = reduce(vanishes ? P{} : at_most(x, Table::exp_high_limit));
    return vanishes ? P{} : times_power_of_two(rest + T{1}, n);
  }

  // e^x - 1, without cancellation, for x <= 2 * tanh_limit.
  static P expm1(P x) {
    const auto [n, rest] = reduce(at_least(x, -2 * Table::tanh_limit));
    const P power = power_of_two(n);
    return multiply_add(power, rest, power - T{1});
  }

  // (e^2x - 1) / (e^2x + 1)
  static P tanh(P x) {
    const P excess = expm1(at_most(simd::pabs(x), Table::tanh_limit) * T{2});
    return with_sign_of(x, excess / (excess + T{2}));
  }

  // max(x, 0) + log(1 + e^-|x|). The last term restores what rounding 1 + e^-|x| lost.
  static P softplus(P x) {
    const P decay = exp(-simd::pabs(x));
    const P sum = decay + T{1};
    return at_least(x, 0) + (simd::plog(sum) + (decay - (sum - T{1})) / sum);
  }

  // tanh(softplus(x)) = ((1 + e^x)^2 - 1) / ((1 + e^x)^2 + 1)
  static P tanh_of_softplus(P x) {
    const P power = exp(at_most(x, Table::tanh_limit));
    const P excess = power * (power + T{2});
    return excess / (excess + T{2});
  }

  static P erf(P x) {
    const P magnitude = at_most(simd::pabs(x), Table::erf_limit);
    const P inside = multiply_add(magnitude, polynomial(Table::erf, magnitude * magnitude), magnitude);
    const auto [n, rest] = reduce(polynomial(Table::erfc, magnitude - T{1}));
    const P outside = multiply_add(power_of_two(n), T{-1} - rest, splat(T{1}));
    return with_sign_of(x, magnitude >= T{1} ? outside : inside);
  }

  // Written in e^-|x|, which cannot overflow.
  static P sigmoid(P x) {
    const P decay = exp(-simd::pabs(x));
    return (x >= T{0} ? splat(T{1}) : decay) / (decay + T{1});
  }

 private:
  using BitsVector [[gnu::vector_size(sizeof(P))]] = Table::Bits;

  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  // Adding this rounds to a whole number, and leaves it in the lowest bits.
  static constexpr T rounder = T{1.5} * (typename Table::Bits{1} << fraction_bits);

  // e^x = 2^n * (1 + rest)
  struct Reduced {
    P n;
    P rest;
  };

  static Reduced reduce(P x) {
    const P n = multiply_add(x, splat(std::numbers::log2e_v<T>), splat(rounder)) - rounder;
    const P r = multiply_add(n, splat(-Table::ln2_low), multiply_add(n, splat(-Table::ln2_high), x));
    return {n, multiply_add(r * r, polynomial(Table::exp, r), r)};
  }

  template <size_t Terms>
  static P polynomial(const std::array<T, Terms>& coefficients, P x) {
    P sum = splat(coefficients[0]);
#pragma GCC unroll 32
    for (size_t i = 1; i < Terms; ++i) sum = multiply_add(sum, x, splat(coefficients[i]));
    return sum;
  }

  // 2^round(n), which must be a normal number.
  static P power_of_two(P n) {
    constexpr T bias = std::numeric_limits<T>::max_exponent - 1;
    return std::bit_cast<P>(std::bit_cast<BitsVector>(n + (rounder + bias)) << fraction_bits);
  }

  // Overflows and underflows as one multiplication would.
  static P times_power_of_two(P x, P n) {
#ifdef EIGEN_VECTORIZE_AVX512
    // The unmasked forms start from an undefined register, which GCC warns of.
    if constexpr (std::is_same_v<T, float>) {
      return _mm512_maskz_scalef_ps(0xffff, x, n);
    } else {
      return _mm512_maskz_scalef_pd(0xff, x, n);
    }
#else
    const P half = multiply_add(n, splat(T{0.5}), splat(rounder)) - rounder;
    return x * power_of_two(half) * power_of_two(n - half);
#endif
  }

  static P with_sign_of(P x, P magnitude) { return simd::por(magnitude, simd::pand(x, splat(T{-0.0}))); }
};

}  // namespace onnxhone::tuned
