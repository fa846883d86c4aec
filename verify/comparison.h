// Measures of how far two tensors are apart.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/datum.h"

namespace onnxhone {

// NumPy's rule: |candidate - original| <= absolute + relative * |original|.
struct Tolerance {
  double relative = 0, absolute = 0;
};

// The distance from 1 to the next number of an ordinary float type.
double epsilon_of(ElementType type);

bool is_numeric(ElementType type);
// Whether it is a tensor of numbers, and whether one of ordinary floats.
bool is_numeric(const Datum& datum);
bool is_real(const Datum& datum);

// The tensors in a datum, in order.
std::vector<Tensor> tensors_in(const Datum& datum);
// All about a datum but its elements, as in (float32[2], float32[3]).
std::string outline(const Datum& datum);
// False if it is empty, or all NaN.
bool has_number(const Tensor& tensor);
bool is_finite(const Tensor& tensor);

// Between two tensors of one type and size.
struct Difference {
  // The position of the first element that no rounding explains: one that is NaN or infinite in only one of
  // them, an unequal integer or string or, if a tolerance is given, any that is beyond it.
  std::optional<int64_t> mismatch;
  // The rest is about the elements that are finite in both.
  double max_absolute = 0;
  int64_t max_position = 0;
  // Of the original's elements.
  double lowest = 0, highest = 0;
  // Of those among them that differ. An attention mask's -1e38, say, must not set the scale for the others.
  double differing_scale = 0;
  // The RMS of the difference over that of the original.
  double relative_rms = 0;

  double scale() const { return std::max(-lowest, highest); }
  bool is_within_ulps(ElementType type) const;
};

Difference compare(const Tensor& original, const Tensor& candidate,
                   const std::optional<Tolerance>& tolerance = {});

// As in: at [0,3] the original has 1.5 and the candidate 2
std::string describe_element(const Tensor& original, const Tensor& candidate, int64_t position);

// The error of a run against a more exact one.
struct RunError {
  double rms = 0;
  // The RMS of the exact values.
  double magnitude = 0;
  // How many elements carry the error: (sum of e^2)^2 / sum of e^4. The RMS of few is a noisy figure.
  double effective_count = 1;
};

// Taken over the elements in which `original` and `candidate` differ. The others are not in question.
RunError error_of(const Tensor& run, const Tensor& exact, const Tensor& original, const Tensor& candidate);

}  // namespace onnxhone
