// The representation of Dim, shared by the files that implement it.
#pragma once

#include "ir/dim.h"

namespace onnxhone {

struct Dim::Factor {
  enum class Kind { symbol, anonymous, floor_div, min, max, broadcast };

  Kind kind;
  std::string name;    // of a symbol
  int64_t number = 0;  // of an anonymous symbol
  Dims operands;       // of the others; sorted, except for a division
  int weight = 1;      // the number of factors in it, itself included
  int64_t least = 0;   // of a symbol; it is the same symbol either way
};

struct Dim::Term {
  int64_t coefficient;
  std::vector<std::shared_ptr<const Factor>> factors;  // sorted; a power repeats its base
};

struct DimAlgebra {
  using Factor = Dim::Factor;
  using Term = Dim::Term;

  // Sorted by degree and then by factors, the leading term first. Without the constant.
  static std::span<const Term> terms(const Dim& dim) {
    return dim.terms_ ? std::span(*dim.terms_) : std::span<const Term>();
  }
  static int64_t offset(const Dim& dim) { return dim.constant_; }
  // The same terms, which are shared, with another constant.
  static Dim with_offset(Dim dim, int64_t offset) {
    dim.constant_ = offset;
    return dim;
  }
  // The term, if `dim` is one term and nothing more.
  static const Term* sole_term(const Dim& dim) {
    return dim.constant_ == 0 && terms(dim).size() == 1 ? terms(dim).data() : nullptr;
  }
  // With the constant as a last term of no factors, unless it is 0.
  static std::vector<Term> all_terms(const Dim& dim);

  // The canonical sum of `terms`.
  static Dim sum(std::vector<Term> terms);
  static Dim of(Factor factor);
  static Dim of(Term term);
  static Dim of(const std::shared_ptr<const Factor>& factor) { return of(Term{1, {factor}}); }

  // The factor, if `dim` is that and nothing more.
  static const Factor* sole_factor(const Dim& dim);

  // A total order on known expressions.
  static std::strong_ordering compare(const Dim& a, const Dim& b);
  static std::strong_ordering compare(const Factor& a, const Factor& b);
};

}  // namespace onnxhone
