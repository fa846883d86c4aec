// Dim's canonical form, and sums and products in it.
#include "ir/dim.h"

#include <algorithm>
#include <utility>

#include "ir/dim_algebra.h"
#include "ir/hash.h"
#include "ir/text.h"

namespace onnxhone {
namespace {

using Factor = Dim::Factor;
using Term = Dim::Term;

// The most factors in an expression. It bounds the time that any operation on sizes takes.
constexpr int max_weight = 64;

int weight_of(std::span<const Term> terms) {
  int weight = 0;
  for (const Term& term : terms) {
    for (const auto& factor : term.factors) weight += factor->weight;
  }
  return weight;
}

template <class Items, class Compare>
std::strong_ordering compare_lists(const Items& a, const Items& b, Compare compare) {
  if (a.size() != b.size()) return b.size() <=> a.size();
  return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(), compare);
}

std::strong_ordering compare_factors(const Term& a, const Term& b) {
  return compare_lists(a.factors, b.factors,
                       [](const auto& x, const auto& y) { return DimAlgebra::compare(*x, *y); });
}

Term product_of(const Term& x, const Term& y) {
  Term term{checked_multiply(x.coefficient, y.coefficient)};
  term.factors.reserve(x.factors.size() + y.factors.size());
  std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors),
                     [](const auto& f, const auto& g) { return std::is_lt(DimAlgebra::compare(*f, *g)); });
  return term;
}

void append_terms(const Dim& dim, int64_t scale, std::vector<Term>& terms) {
  for (const Term& term : DimAlgebra::terms(dim))
    terms.push_back({checked_multiply(term.coefficient, scale), term.factors});
}

// a + scale * b, for known sizes.
Dim add_multiple(const Dim& a, int64_t scale, const Dim& b) {
  const int64_t offset = checked_add(DimAlgebra::offset(a), checked_multiply(DimAlgebra::offset(b), scale));
  if (b.is_constant()) return DimAlgebra::with_offset(a, offset);
  if (a.is_constant() && scale == 1) return DimAlgebra::with_offset(b, offset);
  std::vector<Term> terms;
  terms.reserve(DimAlgebra::terms(a).size() + DimAlgebra::terms(b).size());
  append_terms(a, 1, terms);
  append_terms(b, scale, terms);
  Dim sum = DimAlgebra::sum(std::move(terms));
  return sum.is_known() ? DimAlgebra::with_offset(std::move(sum), offset) : sum;
}

std::string to_text(const Factor& factor) {
  switch (factor.kind) {
    case Factor::Kind::symbol: return factor.name;
    case Factor::Kind::anonymous: return text_of("?", factor.number);
    case Factor::Kind::min: return "min(" + join(factor.operands, ", ") + ")";
    case Factor::Kind::max: return "max(" + join(factor.operands, ", ") + ")";
    case Factor::Kind::broadcast: return "broadcast(" + join(factor.operands, ", ") + ")";
    case Factor::Kind::floor_div: break;
  }
  const auto grouped = [](const Dim& dim) {
    return dim.is_constant() || DimAlgebra::sole_factor(dim) ? to_text(dim) : text_of("(", dim, ")");
  };
  return text_of("floor(", grouped(factor.operands[0]), "/", grouped(factor.operands[1]), ")");
}

}  // namespace

std::vector<Term> DimAlgebra::all_terms(const Dim& dim) {
  std::vector<Term> all(terms(dim).begin(), terms(dim).end());
  if (dim.constant_ != 0) all.push_back({dim.constant_, {}});
  return all;
}

Dim DimAlgebra::sum(std::vector<Term> terms) {
  std::ranges::sort(terms, [](const Term& a, const Term& b) { return std::is_lt(compare_factors(a, b)); });
  Dim result;
  Term* first_alike = nullptr;
  for (Term& term : terms) {
    if (term.factors.empty()) {
      result.constant_ = checked_add(result.constant_, std::exchange(term.coefficient, 0));
    } else if (first_alike && std::is_eq(compare_factors(*first_alike, term))) {
      first_alike->coefficient = checked_add(first_alike->coefficient, std::exchange(term.coefficient, 0));
    } else {
      first_alike = &term;
    }
  }
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  if (weight_of(terms) > max_weight) return Dim::unknown();
  if (!terms.empty()) result.terms_ = std::make_shared<const std::vector<Term>>(std::move(terms));
  return result;
}

Dim DimAlgebra::of(Term term) {
  std::vector<Term> terms;
  terms.push_back(std::move(term));
  return sum(std::move(terms));
}

Dim DimAlgebra::of(Factor factor) {
  for (const Dim& operand : factor.operands) {
    if (!operand.is_known()) return Dim::unknown();
    factor.weight += weight_of(terms(operand));
  }
  return of(std::make_shared<const Factor>(std::move(factor)));
}

const Factor* DimAlgebra::sole_factor(const Dim& dim) {
  const Term* term = sole_term(dim);
  return term && term->coefficient == 1 && term->factors.size() == 1 ? term->factors[0].get() : nullptr;
}

std::strong_ordering DimAlgebra::compare(const Dim& a, const Dim& b) {
  if (a.terms_ == b.terms_) return a.constant_ <=> b.constant_;
  const auto order = compare_lists(terms(a), terms(b), [](const Term& x, const Term& y) {
    const auto by_factors = compare_factors(x, y);
    return std::is_eq(by_factors) ? x.coefficient <=> y.coefficient : by_factors;
  });
  return std::is_eq(order) ? a.constant_ <=> b.constant_ : order;
}

std::strong_ordering DimAlgebra::compare(const Factor& a, const Factor& b) {
  if (&a == &b) return std::strong_ordering::equal;
  const auto order = std::tie(a.kind, a.name, a.number) <=> std::tie(b.kind, b.name, b.number);
  if (std::is_neq(order)) return order;
  return compare_lists(a.operands, b.operands, [](const Dim& x, const Dim& y) { return compare(x, y); });
}

Dim Dim::symbol(std::string name) {
  return DimAlgebra::of({.kind = Factor::Kind::symbol, .name = std::move(name)});
}

Dim Dim::anonymous(int64_t number) {
  return DimAlgebra::of({.kind = Factor::Kind::anonymous, .number = number});
}

Dim Dim::unknown() {
  Dim dim;
  dim.known_ = false;
  return dim;
}

const std::string* Dim::symbol_name() const {
  const Factor* factor = DimAlgebra::sole_factor(*this);
  return factor && factor->kind == Factor::Kind::symbol ? &factor->name : nullptr;
}

bool Dim::is_nameable() const {
  bool nameable = known_;
  for_each_symbol([&](const Dim& symbol) { nameable = nameable && symbol.symbol_name(); });
  return nameable;
}

void Dim::for_each_symbol(FunctionRef<void(const Dim&)> visit) const {
  if (const Factor* sole = DimAlgebra::sole_factor(*this); sole && sole->operands.empty())
    return visit(*this);
  for (const Term& term : DimAlgebra::terms(*this)) {
    for (const auto& factor : term.factors) {
      if (factor->operands.empty()) visit(DimAlgebra::of(factor));
      for (const Dim& operand : factor->operands) operand.for_each_symbol(visit);
    }
  }
}

size_t Dim::hash() const {
  size_t hash = constant_;
  for (const Term& term : DimAlgebra::terms(*this)) {
    hash = mix_hash(hash, term.coefficient);
    for (const auto& factor : term.factors) {
      hash = mix_hash(mix_hash(hash, hash_of_bytes(std::span(factor->name))), factor->number);
      for (const Dim& operand : factor->operands) hash = mix_hash(hash, operand.hash());
    }
  }
  return hash;
}

bool operator==(const Dim& a, const Dim& b) {
  return a.is_known() && b.is_known() && std::is_eq(DimAlgebra::compare(a, b));
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return checked_add(*a.constant(), *b.constant());
  return a.is_known() && b.is_known() ? add_multiple(a, 1, b) : Dim::unknown();
}

Dim operator-(const Dim& a, const Dim& b) {
  return a.is_known() && b.is_known() ? add_multiple(a, -1, b) : Dim::unknown();
}

Dim operator-(const Dim& a) { return a * -1; }

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return checked_multiply(*a.constant(), *b.constant());
  if (a.constant() == 1 || b.constant() == 0) return b;
  if (b.constant() == 1 || a.constant() == 0) return a;
  if (!a.is_known() || !b.is_known()) return Dim::unknown();
  if (a.is_constant()) return add_multiple(0, *a.constant(), b);
  if (b.is_constant()) return add_multiple(0, *b.constant(), a);
  if (DimAlgebra::sole_term(a) && DimAlgebra::sole_term(b))
    return DimAlgebra::of(product_of(*DimAlgebra::sole_term(a), *DimAlgebra::sole_term(b)));
  std::vector<Term> terms;
  const std::vector<Term> of_b = DimAlgebra::all_terms(b);
  for (const Term& x : DimAlgebra::all_terms(a)) {
    for (const Term& y : of_b) terms.push_back(product_of(x, y));
  }
  return DimAlgebra::sum(std::move(terms));
}

Dim product(std::span<const Dim> dims) {
  // Constants multiply without allocating, so they are kept apart.
  Dim constant = 1, variable = 1;
  for (const Dim& dim : dims) {
    Dim& part = dim.is_constant() ? constant : variable;
    part = part * dim;
  }
  return variable * constant;
}

std::string to_text(const Dim& dim) {
  if (!dim.is_known()) return "?";
  if (dim.is_constant()) return to_text(*dim.constant());
  std::string text;
  for (const Term& term : DimAlgebra::all_terms(dim)) {
    const bool negative = term.coefficient < 0;
    std::vector<std::string> parts{to_text(term.coefficient).substr(negative)};
    if (parts[0] == "1" && !term.factors.empty()) parts.clear();
    for (const auto& factor : term.factors) parts.push_back(to_text(*factor));
    if (!text.empty()) text += negative ? " - " : " + ";
    if (text.empty() && negative) text += '-';
    text += join(parts, "*");
  }
  return text;
}

Dims to_dims(std::span<const int64_t> sizes) { return {sizes.begin(), sizes.end()}; }

std::optional<Ints> to_constants(std::span<const Dim> dims) {
  Ints sizes;
  sizes.reserve(dims.size());
  for (const Dim& dim : dims) {
    if (!dim.is_constant()) return std::nullopt;
    sizes.push_back(*dim.constant());
  }
  return sizes;
}

}  // namespace onnxhone
