#include <numbers>
#include <string_view>

#include "tests/kernels/tuned/ulps.h"

namespace onnxhone::tuned {
namespace {

constexpr Exact alpha = 0.375;
constexpr Exact beta = 0.625;

Exact clip(Exact x, Exact low, Exact high) { return std::min(std::max(x, low), high); }
Exact sigmoid(Exact x) { return 1 / (1 + std::exp(-x)); }
Exact softplus(Exact x) { return x > 100 ? x : std::log1p(std::exp(x)); }
Exact gelu_tanh(Exact x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi_v<Exact>) * (x + 0.044715L * x * x * x)));
}

enum class Unit { result, argument, one };

struct UnaryTwin {
  std::string_view name;
  Unary kind;
  Exact (*formula)(Exact);
  double bound;
  Unit unit = Unit::result;
};

constexpr UnaryTwin unary_twins[] = {
    {"abs", Unary::abs, [](Exact x) { return std::abs(x); }, 0},
    {"neg", Unary::neg, [](Exact x) { return -x; }, 0},
    {"relu", Unary::relu, [](Exact x) { return x < 0 ? 0 : x; }, 0},
    {"clip", Unary::clip, [](Exact x) { return clip(x, alpha, beta); }, 0},
    {"leaky_relu", Unary::leaky_relu, [](Exact x) { return x < 0 ? alpha * x : x; }, 0.5},
    {"reciprocal", Unary::reciprocal, [](Exact x) { return 1 / x; }, 0.5},
    {"sqrt", Unary::sqrt, [](Exact x) { return std::sqrt(x); }, 0.5},
    {"exp", Unary::exp, [](Exact x) { return std::exp(x); }, 2},
    {"log", Unary::log, [](Exact x) { return std::log(x); }, 4},
    {"tanh", Unary::tanh, [](Exact x) { return std::tanh(x); }, 3},
    {"erf", Unary::erf, [](Exact x) { return std::erf(x); }, 2},
    {"sigmoid", Unary::sigmoid, sigmoid, 3},
    {"softplus", Unary::softplus, softplus, 5},
    {"elu", Unary::elu, [](Exact x) { return beta * (x < 0 ? alpha * std::expm1(x) : x); }, 3},
    {"mish", Unary::mish, [](Exact x) { return x * std::tanh(softplus(x)); }, 3, Unit::argument},
    {"hard_sigmoid", Unary::hard_sigmoid, [](Exact x) { return clip(alpha * x + beta, 0, 1); }, 1, Unit::one},
    {"hard_swish", Unary::hard_swish, [](Exact x) { return x * clip(x / 6 + 0.5, 0, 1); }, 3, Unit::argument},
    {"swish", Unary::swish, [](Exact x) { return x * sigmoid(alpha * x); }, 3, Unit::argument},
    {"gelu", Unary::gelu, [](Exact x) { return x / 2 * (1 + std::erf(x / std::sqrt(2.0L))); }, 3,
     Unit::argument},
    {"gelu_tanh", Unary::gelu_tanh, gelu_tanh, 3, Unit::argument},
};

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T x : {T{0}, Limits::denorm_min(), Limits::min(), T{0.5}, T{1}, T{3}, Limits::max(),
                    Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {x, -x});
  }
  return values;
}

// Special values, ranges up to where exp overflows, and every binade.
template <class T>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = special_values<T>();
  for (const double limit : {1.5, 7.0, 21.0, 110.0, 750.0}) {
    for (const T x : uniform_values<T>(5000, -limit, limit)) values.push_back(x);
  }
  for (int exponent = Limits::min_exponent - Limits::digits; exponent <= Limits::max_exponent; ++exponent) {
    for (const T x : uniform_values<T>(3, -1, 1, exponent)) values.push_back(std::ldexp(x, exponent));
  }
  return values;
}

// Also holds a zero to its sign.
template <class T>
double error_of(T actual, Exact exact, Exact scale = 0) {
  const bool wrong_zero = exact == 0 && actual == 0 && std::signbit(exact) != std::signbit(actual);
  return wrong_zero ? HUGE_VAL : ulps(actual, exact, scale);
}

TEST_CASE_TEMPLATE("unary loops keep their error bounds", T, float, double) {
  const std::vector<T> input = arguments<T>();
  for (const UnaryTwin& twin : unary_twins) {
    std::vector<Exact> exact(input.size());
    std::ranges::transform(input, exact.begin(), twin.formula);
    for_each_build<T>([&](const VectorLoops<T>& loops) {
      std::vector<T> output(input.size());
      loops.unary({twin.kind, alpha, beta}, input.data(), output.data(), input.size());
      std::pair<double, T> worst{};
      for (size_t i = 0; i < input.size(); ++i) {
        const Exact scale =
            twin.unit == Unit::argument && std::isfinite(input[i]) ? input[i] : twin.unit == Unit::one;
        if (const double error = error_of(output[i], exact[i], scale); error > worst.first)
          worst = {error, input[i]};
      }
      INFO(twin.name, " of ", worst.second);
      // Rounding the formula twice, to long double first, can add 2^-11 ulps.
      CHECK(worst.first <= twin.bound * 1.001);
    });
  }
}

TEST_CASE_TEMPLATE("a unary loop gives the same bits in a tail, in place, and stops at the end", T, float,
                   double) {
  const std::vector<T> input = uniform_values<T>(35, 0.1, 4);
  for_each_build<T>([&](const VectorLoops<T>& loops) {
    for (const UnaryTwin& twin : unary_twins) {
      std::vector<T> whole(input.size());
      loops.unary({twin.kind, alpha, beta}, input.data(), whole.data(), input.size());
      for (size_t count = 0; count < input.size(); ++count) {
        std::vector<T> expected = input;
        std::copy_n(whole.begin() + 1, count, expected.begin() + 1);
        std::vector<T> actual = input;
        loops.unary({twin.kind, alpha, beta}, actual.data() + 1, actual.data() + 1, count);
        CHECK_MESSAGE(same_bits(actual, expected), twin.name, " of ", count, " elements");
      }
    }
  });
}

Exact binary_twin(Binary kind, Exact a, Exact b) {
  switch (kind) {
    case Binary::add: return a + b;
    case Binary::sub: return a - b;
    case Binary::mul: return a * b;
    case Binary::div: return a / b;
    case Binary::max: return std::isunordered(a, b) ? NAN : std::max(b, a);
    case Binary::min: return std::isunordered(a, b) ? NAN : std::min(b, a);
    case Binary::prelu: return a < 0 ? a * b : a;
    case Binary::pow: break;
  }
  return std::pow(a, b);
}

template <class T>
void check_binary(const VectorLoops<T>& loops, Binary kind, BinaryBlock<T> block) {
  constexpr T sentinel = 42;
  std::vector<T> output(block.rows * block.columns + 1, sentinel);
  block.output = output.data();
  loops.binary(kind, block);
  double worst = 0;
  for (int64_t i = 0; i < block.rows * block.columns; ++i) {
    const auto element = [&](const Operand<T>& operand) {
      return operand.data[i / block.columns * operand.row_stride + i % block.columns * operand.column_stride];
    };
    worst =
        std::max(worst, error_of(output[i], binary_twin(kind, element(block.left), element(block.right))));
  }
  INFO("operation ", static_cast<int>(kind), " on ", block.columns, " columns");
  CHECK(worst <= (kind == Binary::pow ? 3 : 0.501));
  CHECK(output.back() == sentinel);
}

constexpr Binary binary_kinds[] = {Binary::add, Binary::sub, Binary::mul,   Binary::div,
                                   Binary::max, Binary::min, Binary::prelu, Binary::pow};

TEST_CASE_TEMPLATE("binary loops broadcast along rows and columns", T, float, double) {
  const std::vector<T> left = uniform_values<T>(200, -3, 3, 1);
  const std::vector<T> right = uniform_values<T>(200, -3, 3, 2);
  for_each_build<T>([&](const VectorLoops<T>& loops) {
    for (const Binary kind : binary_kinds) {
      for (const int64_t columns : {0, 1, 3, 16, 49}) {
        const auto layouts = [&](const T* data) {
          return std::vector<Operand<T>>{{data, columns, 1}, {data, 0, 1}, {data, 1, 0}, {data, 0, 0}};
        };
        for (const Operand<T>& a : layouts(left.data())) {
          for (const Operand<T>& b : layouts(right.data())) check_binary(loops, kind, {3, columns, a, b});
        }
      }
    }
  });
}

TEST_CASE_TEMPLATE("binary loops follow libm on every pair of special values", T, float, double) {
  const std::vector<T> values = special_values<T>();
  const int64_t count = std::ssize(values);
  for_each_build<T>([&](const VectorLoops<T>& loops) {
    for (const Binary kind : binary_kinds) {
      check_binary(loops, kind, {count, count, {values.data(), 0, 1}, {values.data(), 1, 0}});
    }
  });
}

TEST_CASE_TEMPLATE("the fast paths of pow agree with libm", T, float, double) {
  const std::vector<T> bases = arguments<T>();
  const std::vector<T> exponents{-2, -1, -0.5, 0.5, 1, 2, 3, 4};
  for_each_build<T>([&](const VectorLoops<T>& loops) {
    check_binary(loops, Binary::pow,
                 {std::ssize(exponents), std::ssize(bases), {bases.data(), 0, 1}, {exponents.data(), 1, 0}});
  });
}

}  // namespace
}  // namespace onnxhone::tuned
