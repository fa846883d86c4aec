// The operations on Dim that make new factors: divisions, minima, maxima and broadcasts.
#include <algorithm>
#include <numeric>

#include "ir/dim_algebra.h"
#include "ir/error.h"

namespace onnxhone {
namespace {

using Factor = Dim::Factor;
using Term = Dim::Term;
using Kind = Factor::Kind;

Term leading_term(const Dim& dim) {
  return dim.is_constant() ? Term{*dim.constant()} : DimAlgebra::terms(dim)[0];
}

std::optional<Term> divide_term(Term dividend, const Term& divisor) {
  if (divisor.coefficient != -1 && dividend.coefficient % divisor.coefficient != 0) return std::nullopt;
  dividend.coefficient = floor_div(dividend.coefficient, divisor.coefficient);
  for (const auto& factor : divisor.factors) {
    const auto match = std::ranges::find_if(dividend.factors, [&](const auto& other) {
      return std::is_eq(DimAlgebra::compare(*factor, *other));
    });
    if (match == dividend.factors.end()) return std::nullopt;
    dividend.factors.erase(match);
  }
  return dividend;
}

Dim floor_div_by_positive(const Dim& a, int64_t divisor) {
  // floor((d*q + r) / d) = q + floor(r / d)
  const int64_t offset = DimAlgebra::offset(a);
  std::vector<Term> whole{{floor_div(offset, divisor), {}}};
  std::vector<Term> rest;
  int64_t common = divisor;
  for (const Term& term : DimAlgebra::terms(a)) {
    if (term.coefficient % divisor == 0) {
      whole.push_back({term.coefficient / divisor, term.factors});
    } else {
      rest.push_back(term);
      common = std::gcd(common, term.coefficient % divisor);
    }
  }
  Dim quotient = DimAlgebra::sum(std::move(whole));
  if (rest.empty()) return quotient;

  // floor((g*p + c) / (g*d)) = floor((p + floor(c / g)) / d)
  for (Term& term : rest) term.coefficient /= common;
  const Dim variable = DimAlgebra::sum(std::move(rest));
  const int64_t remainder = (offset % divisor + (offset % divisor < 0 ? divisor : 0)) / common;
  divisor /= common;

  // floor((floor(p / e) + c) / d) = floor((p + c*e) / (e*d)), which keeps a stack of strided layers simple.
  const Factor* inner = DimAlgebra::sole_factor(variable);
  if (inner && inner->kind == Kind::floor_div && inner->operands[1].is_constant()) {
    return quotient +
           floor_div(inner->operands[0] + remainder * inner->operands[1], inner->operands[1] * divisor);
  }
  return quotient + DimAlgebra::of({.kind = Kind::floor_div, .operands = {variable + remainder, divisor}});
}

// For the operations whose operands form a set. `absorbs(x, y)` says that y adds nothing beside x.
Dim combine(Kind kind, const Dim& a, const Dim& b, bool (*absorbs)(const Dim&, const Dim&)) {
  if (!a.is_known() || !b.is_known()) return Dim::unknown();
  if (absorbs(a, b)) return a;
  if (absorbs(b, a)) return b;
  Dims operands;
  for (const Dim& side : {a, b}) {
    const Factor* nested = DimAlgebra::sole_factor(side);
    for (const Dim& next : nested && nested->kind == kind ? nested->operands : Dims{side}) {
      if (std::ranges::any_of(operands, [&](const Dim& kept) { return absorbs(kept, next); })) continue;
      std::erase_if(operands, [&](const Dim& kept) { return absorbs(next, kept); });
      operands.push_back(next);
    }
  }
  if (operands.size() == 1) return operands[0];
  std::ranges::sort(operands,
                    [](const Dim& x, const Dim& y) { return std::is_lt(DimAlgebra::compare(x, y)); });
  return DimAlgebra::of({.kind = kind, .operands = std::move(operands)});
}

bool mentions(const Dim& size, const Dim& symbol) {
  bool found = false;
  size.for_each_symbol([&](const Dim& other) { found = found || other == symbol; });
  return found;
}

// Whether `size` is 1 wherever `symbol` is, as min(n, 512) is with n.
bool is_one_with(const Dim& size, const Dim& symbol) {
  const Factor* factor = DimAlgebra::sole_factor(symbol);
  if (!factor || !factor->operands.empty() || !mentions(size, symbol)) return false;
  try {
    return size.substitute([&](const Dim& other) { return other == symbol ? 1 : other; }) == 1;
  } catch (const Error&) {
    return false;
  }
}

Dim apply(Kind kind, const Dim& a, const Dim& b) {
  if (kind == Kind::floor_div) return floor_div(a, b);
  if (kind == Kind::min) return min(a, b);
  if (kind == Kind::max) return max(a, b);
  const std::optional<Dim> size = broadcast(a, b);
  require(size.has_value(), "the sizes ", a, " and ", b, " do not broadcast");
  return *size;
}

}  // namespace

std::optional<Dim> exact_quotient(const Dim& a, const Dim& b) {
  if (!a.is_known() || !b.is_known() || b == 0) return std::nullopt;
  if (a == b) return 1;
  const Term divisor = leading_term(b);
  if (DimAlgebra::sole_term(a) && (b.is_constant() || DimAlgebra::sole_term(b))) {
    std::optional<Term> quotient = divide_term(*DimAlgebra::sole_term(a), divisor);
    return quotient ? std::optional(DimAlgebra::of(*std::move(quotient))) : std::nullopt;
  }
  // Long division. Each step removes the leading term and adds only smaller ones.
  Dim quotient = 0;
  for (Dim rest = a; rest != 0;) {
    if (!rest.is_known()) return std::nullopt;
    const std::optional<Term> next = divide_term(leading_term(rest), divisor);
    if (!next) return std::nullopt;
    const Dim step = DimAlgebra::of(*next);
    quotient = quotient + step;
    rest = rest - step * b;
  }
  return quotient.is_known() ? std::optional(quotient) : std::nullopt;
}

Dim floor_div(const Dim& a, const Dim& b) {
  require(b != 0, "a size is divided by zero");
  if (a.is_constant() && b.is_constant()) return floor_div(*a.constant(), *b.constant());
  if (!a.is_known() || !b.is_known()) return Dim::unknown();
  if (const auto divisor = b.constant())
    return *divisor > 0 ? floor_div_by_positive(a, *divisor) : floor_div(-a, -b);
  if (const auto quotient = exact_quotient(a, b)) return *quotient;
  return DimAlgebra::of({.kind = Kind::floor_div, .operands = {a, b}});
}

Dim ceil_div(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant() && b != 0) return ceil_div(*a.constant(), *b.constant());
  return b.is_constant() && below(0, b) ? floor_div(a + (b - 1), b) : -floor_div(-a, b);
}

Dim min(const Dim& a, const Dim& b) { return combine(Kind::min, a, b, at_most); }

Dim max(const Dim& a, const Dim& b) {
  return combine(Kind::max, a, b, [](const Dim& x, const Dim& y) { return at_most(y, x); });
}

std::optional<Dim> broadcast(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  // A size that cannot be 1 is the result, since the other must equal it or be 1.
  const bool a_decides = differ(a, 1);
  const bool b_decides = differ(b, 1);
  if (a_decides && b_decides && differ(a, b)) return std::nullopt;
  if (b_decides && (b.is_constant() || !a_decides)) return b;
  if (a_decides || is_one_with(b, a)) return a;
  if (is_one_with(a, b)) return b;
  return combine(Kind::broadcast, a, b, [](const Dim& x, const Dim& y) { return x == y; });
}

Dim Dim::substitute(FunctionRef<Dim(const Dim&)> replacement) const {
  if (!terms_) return *this;
  if (const Factor* sole = DimAlgebra::sole_factor(*this); sole && sole->operands.empty())
    return replacement(*this);
  Dim total = constant_;
  for (const Term& term : *terms_) {
    Dim part = term.coefficient;
    for (const auto& factor : term.factors) {
      const Dims& operands = factor->operands;
      Dim value =
          operands.empty() ? replacement(DimAlgebra::of(factor)) : operands[0].substitute(replacement);
      for (size_t i = 1; i < operands.size(); ++i)
        value = apply(factor->kind, value, operands[i].substitute(replacement));
      part = part * value;
    }
    total = total + part;
  }
  return total;
}

}  // namespace onnxhone
