// What the equation of an Einsum means for operands of given shapes.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "ir/dim.h"

namespace onnxhone {

// A label stands for a letter, or for one axis of the ellipsis. It is an index into `Equation::sizes`.
using Labels = Ints;

inline bool has_label(const Labels& labels, int64_t label) {
  return std::ranges::find(labels, label) != labels.end();
}

struct Equation {
  // A label for each axis. One that an input repeats selects a diagonal.
  std::vector<Labels> inputs;
  Labels output;
  // An input may have the size 1 instead, and then broadcasts.
  Dims sizes;

  Dims shape_of(const Labels& labels) const;
};

// Fails if the text is malformed, or is shown not to fit the shapes.
Equation read_equation(std::string_view text, std::span<const Dims> shapes);

// One product of two operands. The inputs are numbered first, then the results of the contractions in turn.
struct Contraction {
  int64_t left, right;
  // The labels of the two that the output or another operand needs, and those that only the two share.
  Labels kept, summed;
};

// Contractions that leave one operand. Each is the one that shrinks the operands most.
std::vector<Contraction> contraction_order(const Equation& equation);

}  // namespace onnxhone
