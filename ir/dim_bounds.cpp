// What can be shown about the order of two Dims.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/dim_algebra.h"
#include "ir/error.h"

namespace onnxhone {
namespace {

using Factor = Dim::Factor;
using Term = Dim::Term;
using Kind = Factor::Kind;
using Range = Dim::Range;

constexpr double infinity = std::numeric_limits<double>::infinity();

// Doubles are exact up to 2^53. A bound beyond that is moved outwards, past any rounding error.
Range widened(double low, double high) {
  const auto slack = [](double bound) {
    return std::abs(bound) < 0x1p53 || std::isinf(bound) ? 0 : std::abs(bound) * 0x1p-50;
  };
  return {low - slack(low), high + slack(high)};
}

Range exactly(int64_t value) { return widened(static_cast<double>(value), static_cast<double>(value)); }

Range multiply(Range a, Range b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return widened(low, high);
}

Range combine(Kind kind, Range a, Range b) {
  switch (kind) {
    case Kind::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Kind::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Kind::broadcast: return {std::min(a.low, b.low), std::max(a.high, b.high)};
    default: break;
  }
  if (b.low < 0) return {-infinity, infinity};
  const double least = std::max(b.low, 1.0);
  return widened(std::floor(a.low / (a.low < 0 ? least : b.high)),
                 std::floor(a.high / (a.high < 0 ? b.high : least)));
}

Range range_of(const Factor& factor) {
  if (factor.operands.empty()) return {static_cast<double>(factor.least), max_symbolic_size};
  Range range = factor.operands[0].range();
  for (const Dim& operand : std::span(factor.operands).subspan(1))
    range = combine(factor.kind, range, operand.range());
  return range;
}

// Intervals forget that both n in `n - min(n, 3)` are the same. So a term that is a minimum, a maximum
// or a division is also tried with a bound in its place. `depth` limits the search.
bool is_nonnegative(const Dim& dim, int depth) {
  if (dim.range().low >= 0) return true;
  if (depth == 0) return false;
  for (const Term& term : DimAlgebra::terms(dim)) {
    const Factor& factor = *term.factors[0];
    if (term.factors.size() != 1 || factor.operands.empty()) continue;
    const Dim others = dim - DimAlgebra::sum({term});
    const bool positive = term.coefficient > 0;
    if (factor.kind == Kind::floor_div) {
      // p - (d - 1) <= d * floor(p / d) <= p
      const Dim& divisor = factor.operands[1];
      if (!divisor.is_constant()) continue;
      const Dim bound = positive ? factor.operands[0] - (divisor - 1) : factor.operands[0];
      if (is_nonnegative(others * divisor + bound * term.coefficient + (divisor - 1), depth - 1)) return true;
      continue;
    }
    // The factor equals one of its operands; if it is the most favourable one, any operand will do.
    const auto holds = [&](const Dim& operand) {
      return is_nonnegative(others + operand * term.coefficient, depth - 1);
    };
    const bool favourable = factor.kind == (positive ? Kind::max : Kind::min);
    return favourable ? std::ranges::any_of(factor.operands, holds)
                      : std::ranges::all_of(factor.operands, holds);
  }
  return false;
}

// A constant that stands for "to the end" in a Slice.
bool is_endless(const Dim& dim) {
  constexpr int64_t endless = int64_t{1} << 62;
  return dim.is_constant() && (dim.constant() >= endless || dim.constant() <= -endless);
}

// Whether each number in it could be a size. Then it is taken to stay clear of the endless constants even
// where its range does not, as with a product of three sizes: no tensor has that many elements.
bool is_made_of_sizes(const Dim& dim) {
  for (const Term& term : DimAlgebra::all_terms(dim)) {
    if (term.coefficient > max_symbolic_size || term.coefficient < -max_symbolic_size) return false;
    for (const auto& factor : term.factors) {
      if (!std::ranges::all_of(factor->operands, is_made_of_sizes)) return false;
    }
  }
  return true;
}

// Whether b - a >= gap.
bool exceeds_by(const Dim& a, const Dim& b, int gap) {
  if (a.is_constant() && b.is_constant())
    return gap == 0 ? *a.constant() <= *b.constant() : *a.constant() < *b.constant();
  if (!a.is_known() || !b.is_known()) return false;
  if (a == b) return gap == 0;
  if (is_endless(b) && is_made_of_sizes(a)) return b.constant() > 0;
  if (is_endless(a) && is_made_of_sizes(b)) return a.constant() < 0;
  try {
    return is_nonnegative(b - a - gap, 3);
  } catch (const Error&) {
    // The difference overflows, which is no fault of the two.
    return a.range().high < b.range().low;
  }
}

}  // namespace

Range Dim::range() const {
  if (!known_) return {-infinity, infinity};
  Range total = exactly(constant_);
  for (const Term& term : DimAlgebra::terms(*this)) {
    Range part = exactly(term.coefficient);
    for (const auto& factor : term.factors) part = multiply(part, range_of(*factor));
    total = widened(total.low + part.low, total.high + part.high);
  }
  return total;
}

Dim bounded_below(const Dim& symbol, int64_t least) {
  Factor factor = *DimAlgebra::sole_factor(symbol);
  factor.least = least;
  return DimAlgebra::of(std::move(factor));
}

bool at_most(const Dim& a, const Dim& b) { return exceeds_by(a, b, 0); }

bool below(const Dim& a, const Dim& b) { return exceeds_by(a, b, 1); }

bool differ(const Dim& a, const Dim& b) { return below(a, b) || below(b, a); }

}  // namespace onnxhone
