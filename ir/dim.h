// Symbolic sizes.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/function_ref.h"
#include "ir/shape.h"

namespace onnxhone {

// The largest value that a symbol is taken to have. The least is 0.
inline constexpr int64_t max_symbolic_size = INT32_MAX;

// An integer expression over symbols, kept as a polynomial in a canonical form. Its factors are symbols,
// floor divisions, minima, maxima and broadcasts. A Dim may also be unknown, and so is anything computed
// from one, or anything that grows too complex. Arithmetic that overflows is an Error.
class Dim {
 public:
  struct Factor;
  struct Term;

  Dim(int64_t constant = 0) : constant_(constant) {}
  static Dim symbol(std::string name);
  // A symbol that stands for no name in a model. Equal numbers give the same symbol.
  static Dim anonymous(int64_t number);
  static Dim unknown();

  bool is_known() const { return known_; }
  bool is_constant() const { return known_ && !terms_; }
  std::optional<int64_t> constant() const { return is_constant() ? std::optional(constant_) : std::nullopt; }
  // The name, if this is one named symbol alone.
  const std::string* symbol_name() const;
  // Whether it is known and free of anonymous symbols, so that its text means something in a model.
  bool is_nameable() const;

  // Calls `visit` for each symbol in the expression, named or anonymous.
  void for_each_symbol(FunctionRef<void(const Dim&)> visit) const;
  // The expression with each symbol replaced.
  Dim substitute(FunctionRef<Dim(const Dim& symbol)> replacement) const;

  // Bounds that hold for all values of the symbols. They may be infinite.
  struct Range {
    double low, high;
  };
  Range range() const;

  size_t hash() const;

 private:
  friend struct DimAlgebra;

  int64_t constant_ = 0;
  bool known_ = true;
  std::shared_ptr<const std::vector<Term>> terms_;
};

using Dims = std::vector<Dim>;

// Whether the two are equal for all values of the symbols. An unknown equals nothing, not even itself.
// So `a != b` means only "not shown to be equal": see `differ`.
bool operator==(const Dim& a, const Dim& b);

// The same symbol, known to be `least` or more.
Dim bounded_below(const Dim& symbol, int64_t least);

// These are true only if that is shown for all values of the symbols.
bool differ(const Dim& a, const Dim& b);
bool at_most(const Dim& a, const Dim& b);
bool below(const Dim& a, const Dim& b);

Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
Dim operator-(const Dim& a);
Dim operator*(const Dim& a, const Dim& b);

// Division by the constant 0 is an Error. A symbolic divisor is taken not to be 0.
Dim floor_div(const Dim& a, const Dim& b);
Dim ceil_div(const Dim& a, const Dim& b);
// The q with a = q * b as polynomials, if there is one.
std::optional<Dim> exact_quotient(const Dim& a, const Dim& b);

Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);

// The size that two sizes broadcast to, given that they do. Nothing if they are shown not to.
std::optional<Dim> broadcast(const Dim& a, const Dim& b);

Dim product(std::span<const Dim> dims);

// As in 2*batch + floor((height + 1)/2). An unknown is "?".
std::string to_text(const Dim& dim);

Dims to_dims(std::span<const int64_t> sizes);
// The sizes, if all are constant.
std::optional<Ints> to_constants(std::span<const Dim> dims);

}  // namespace onnxhone
