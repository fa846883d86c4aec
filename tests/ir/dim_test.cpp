#include "ir/dim.h"

#include <algorithm>
#include <array>
#include <random>

#include <doctest/doctest.h>

#include "ir/error.h"

namespace onnxhone {
namespace {

constexpr int symbol_count = 3;
// A value for each symbol.
using Point = Ints;

// Nothing where the expression divides by zero, overflows or broadcasts sizes that do not fit.
using Number = std::optional<int64_t>;

enum class Operation { add, subtract, multiply, floor_div, ceil_div, min, max, broadcast, count };

Number quotient_rounded(int64_t a, int64_t b, bool up) {
  if (b == 0) return std::nullopt;
  const bool is_negative = (a < 0) != (b < 0);
  if (a % b == 0 || up == is_negative) return a / b;
  return up ? a / b + 1 : a / b - 1;
}

Number compute(Operation operation, Number left, Number right) {
  if (!left || !right) return std::nullopt;
  const int64_t a = *left;
  const int64_t b = *right;
  // Within this limit no sum overflows, and Dim's assumption that sizes stay below 2^62 holds.
  const auto limited = [](int64_t value) {
    return std::abs(value) < int64_t{1} << 61 ? Number(value) : Number();
  };
  int64_t product = 0;
  switch (operation) {
    case Operation::add: return limited(a + b);
    case Operation::subtract: return limited(a - b);
    case Operation::multiply:
      return __builtin_mul_overflow(a, b, &product) || product == INT64_MIN ? Number() : limited(product);
    case Operation::floor_div: return quotient_rounded(a, b, false);
    case Operation::ceil_div: return quotient_rounded(a, b, true);
    case Operation::min: return std::min(a, b);
    case Operation::max: return std::max(a, b);
    default:
      if (a < 0 || b < 0 || (a != b && a != 1 && b != 1)) return std::nullopt;
      return a == 1 ? b : a;
  }
}

// Nothing if the operation is shown to fail for all values of the symbols.
std::optional<Dim> compute(Operation operation, const Dim& a, const Dim& b) {
  switch (operation) {
    case Operation::add: return a + b;
    case Operation::subtract: return a - b;
    case Operation::multiply: return a * b;
    case Operation::floor_div: return b == 0 ? std::nullopt : std::optional(floor_div(a, b));
    case Operation::ceil_div: return b == 0 ? std::nullopt : std::optional(ceil_div(a, b));
    case Operation::min: return min(a, b);
    case Operation::max: return max(a, b);
    default: return broadcast(a, b);
  }
}

// A Dim, and its values at each point by plain integer arithmetic.
struct Expression {
  Dim dim;
  std::vector<Number> values;
};

// A pool of expressions, each made of earlier ones, so that many have parts in common.
class Trial {
 public:
  explicit Trial(uint64_t seed) : random_(seed) {
    constexpr std::array<int64_t, 12> sizes{0, 0, 1, 1, 2, 3, 4, 5, 7, 12, 1000, max_symbolic_size};
    for (Point& point : points_)
      std::generate_n(std::back_inserter(point), symbol_count, [&] { return sizes[pick(sizes.size())]; });
    for (int i = 0; i < symbol_count; ++i) {
      Expression& symbol = pool_.emplace_back(Dim::symbol(text_of("s", i)));
      for (const Point& point : points_) symbol.values.emplace_back(point[i]);
    }
  }

  void grow() {
    const auto operation = static_cast<Operation>(pick(static_cast<size_t>(Operation::count)));
    Expression a = pool_[pick(pool_.size())];
    Expression b = pick(2) ? pool_[pick(pool_.size())] : constant(static_cast<int64_t>(pick(10)) - 3);
    if (pick(6) == 0) std::swap(a, b);
    const std::optional<Dim> dim = compute(operation, a.dim, b.dim);
    Expression next{dim.value_or(0)};
    for (size_t i = 0; i < points_.size(); ++i)
      next.values.push_back(compute(operation, a.values[i], b.values[i]));
    if (!dim)
      return require(std::ranges::none_of(next.values, &Number::has_value), a.dim, " does go with ", b.dim);
    check_values(next);
    for (const Expression& other : pool_) check_claims(next, other);
    for (const int64_t number : {-1, 0, 1, 2}) check_claims(next, constant(number));
    pool_.push_back(std::move(next));
  }

  // How many relations between expressions that are not both constant were claimed, and so were tested.
  int claims() const { return claims_; }

 private:
  size_t pick(size_t count) { return random_() % count; }

  Expression constant(int64_t number) const { return {number, std::vector<Number>(points_.size(), number)}; }

  void check_values(const Expression& expression) const {
    const Dim& dim = expression.dim;
    const Dim::Range range = dim.range();
    for (size_t i = 0; i < points_.size(); ++i) {
      const Number value = expression.values[i];
      if (!value) continue;
      const auto exact = static_cast<long double>(*value);
      require(range.low <= exact && exact <= range.high, dim, " is out of its range at ", points_[i]);
      // Multiplied out, an expression may overflow where its factors did not.
      if (!dim.is_known() || std::ranges::max(points_[i]) > 12) continue;
      const Dim result = dim.substitute(
          [&](const Dim& symbol) { return points_[i][std::stoi(symbol.symbol_name()->substr(1))]; });
      require(result == *value, dim, " is ", result, ", not ", *value, ", at ", points_[i]);
    }
  }

  void check_claims(const Expression& a, const Expression& b) {
    const auto check = [&](bool claimed, std::string_view relation, auto holds) {
      claims_ += claimed && !(a.dim.is_constant() && b.dim.is_constant());
      for (size_t i = 0; claimed && i < points_.size(); ++i) {
        require(!a.values[i] || !b.values[i] || holds(a.values[i], b.values[i]), a.dim, relation, b.dim,
                " is false at ", points_[i]);
      }
    };
    check(a.dim == b.dim, " == ", std::equal_to());
    check(differ(a.dim, b.dim), " != ", std::not_equal_to());
    check(at_most(a.dim, b.dim), " <= ", std::less_equal());
    check(at_most(b.dim, a.dim), " >= ", std::greater_equal());
    check(below(a.dim, b.dim), " < ", std::less());
    check(below(b.dim, a.dim), " > ", std::greater());
    require(a.dim != b.dim || a.dim.hash() == b.dim.hash(), a.dim, " has two hashes");
    if (const auto quotient = exact_quotient(a.dim, b.dim)) {
      const Dim product = *quotient * b.dim;
      require(!product.is_known() || product == a.dim, *quotient, " times ", b.dim, " is not ", a.dim);
    }
  }

  std::mt19937_64 random_;
  std::array<Point, 48> points_{};
  std::vector<Expression> pool_;
  int claims_ = 0;
};

TEST_CASE("random expressions agree with integer arithmetic, and no claim about them is false") {
  constexpr int trials = 1500;
  int claims = 0;
  for (int seed = 0; seed < trials; ++seed) {
    INFO(seed);
    Trial trial(seed);
    for (int i = 0; i < 14; ++i) REQUIRE_NOTHROW(trial.grow());
    claims += trial.claims();
  }
  CHECK(claims > 50 * trials);
}

TEST_CASE("the sizes that models compute are recognized") {
  const Dim n = Dim::symbol("n");
  const Dim m = Dim::symbol("m");
  CHECK(to_text((n + 1) * (n - 1)) == "n*n - 1");
  CHECK(to_text(ceil_div(ceil_div(n, 2), 2)) == "floor((n + 3)/4)");
  CHECK((floor_div(n * m * 768, n * 12) == m * 64));
  CHECK((floor_div(n * 4 + 2, 2) == n * 2 + 1));
  CHECK((min(n + m, n) == n));
  CHECK((max(n - min(n, 3), 0) == n - min(n, 3)));
  CHECK(at_most(floor_div(n, 2) * 2, n));
  CHECK(differ(n + 1, n));
  CHECK_FALSE(differ(n, m));
  CHECK_FALSE(below(0, n));
  CHECK((broadcast(n, 3) == Dim(3)));
  CHECK((broadcast(min(n, 512), n) == n));
  CHECK((broadcast(n + 1, n) != n));
  CHECK_FALSE(broadcast(n + 4, 3).has_value());
}

TEST_CASE("an unknown size equals nothing and differs from nothing") {
  const Dim unknown = Dim::unknown();
  CHECK_FALSE((unknown == Dim::unknown()));
  CHECK_FALSE(differ(unknown, 0));
  CHECK_FALSE(at_most(unknown, unknown));
  CHECK_FALSE((unknown + 1).is_known());
  CHECK((unknown * 0 == 0));
  CHECK_FALSE(Dim::anonymous(1).is_nameable());
}

TEST_CASE("the bounds that stand for the end of an axis lie beyond sizes, but not beyond each other") {
  const Dim n = Dim::symbol("n");
  const Dim volume = n * Dim::symbol("h") * Dim::symbol("w");
  constexpr int64_t huge = int64_t{1} << 62;
  CHECK((min(volume, INT64_MAX) == volume));
  CHECK((max(-volume, INT64_MIN) == -volume));
  CHECK_FALSE(at_most(n + huge, huge));
  CHECK_FALSE(below(INT64_MAX - n, INT64_MAX));
  CHECK_FALSE(at_most(-huge, -huge - n));
  CHECK_FALSE(at_most(n * (int64_t{1} << 40), huge));
  CHECK_FALSE(at_most(max(volume, n + huge), huge));
  CHECK(below(-n - 5, INT64_MAX - n));
  CHECK_FALSE(below(INT64_MAX - n, -n - 5));
  CHECK_THROWS_AS(Dim(INT64_MAX) + 1, Error);
}

}  // namespace
}  // namespace onnxhone
