#include "verify/layers/distance.h"

#include <cmath>

#include "verify/chunks.h"
#include "verify/comparison.h"

namespace onnxhone {

std::optional<Distance> distance_between(const Datum& original, const Datum& candidate) {
  if (!is_numeric(original) || !is_numeric(candidate) ||
      original.tensor().size() != candidate.tensor().size())
    return std::nullopt;
  Distance distance;
  if (identical(original.tensor(), candidate.tensor())) return distance;
  double peak = 0, products = 0, our_squares = 0, their_squares = 0, squared_gaps = 0;
  int64_t differing = 0;
  for_each_element<2>({&original.tensor(), &candidate.tensor()}, [&](int64_t, const auto& elements) {
    const auto [ours, theirs] = elements;
    differing += ours != theirs && !(std::isnan(ours) && std::isnan(theirs));
    if (!std::isfinite(ours) || !std::isfinite(theirs)) return;
    distance.max_absolute = std::max(distance.max_absolute, std::abs(theirs - ours));
    peak = std::max(peak, std::abs(ours));
    products += ours * theirs;
    our_squares += ours * ours;
    their_squares += theirs * theirs;
    squared_gaps += (theirs - ours) * (theirs - ours);
  });
  if (differing > 0) distance.share_differing = static_cast<double>(differing) / original.tensor().size();
  if (distance.max_absolute == 0) return distance;
  // Against an original of zeros, any error is all of the value.
  distance.max_relative = peak > 0 ? distance.max_absolute / peak : 1;
  distance.relative_rms = our_squares > 0 ? std::sqrt(squared_gaps / our_squares) : 1;
  const double lengths = std::sqrt(our_squares) * std::sqrt(their_squares);
  distance.cosine = lengths > 0 ? std::clamp(products / lengths, -1.0, 1.0) : 0;
  return distance;
}

}  // namespace onnxhone
