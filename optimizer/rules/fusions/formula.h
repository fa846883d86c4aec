// Reads floating-point nodes as mathematics, so that a fusion need not know each way to spell a formula.
// A number is a constant of one element that leaves the shape of the other operand as it is.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"

namespace onnxhone {

// coefficient * base₁^exponent₁ * base₂^exponent₂ * ..., with no terms merged or cancelled.
struct Product {
  struct Power {
    const Value* base;
    double exponent;
  };

  double coefficient = 1;
  std::vector<Power> powers;
};

// Looks through Mul, Div, Neg, Reciprocal, Sqrt and Pow, but not into an operand that has another reader.
Product as_product(const Value& value);

// slope * x + offset
struct Line {
  const Value* x;
  double slope = 1, offset = 0;
};

// Looks through sums and products with a number, but not into an operand that has another reader.
Line as_line(const Value& value);

// The coefficients, from the constant up, if the value is a polynomial in x alone.
using Polynomial = std::vector<double>;
std::optional<Polynomial> as_polynomial(const Value& value, const Value& x);

// Whether `actual` is `wanted`, but for the rounding of a few constants to `type`.
bool is_about(double actual, double wanted, ElementType type);

}  // namespace onnxhone
