// The algebra of Reshape and Transpose.
#pragma once

#include <optional>
#include <vector>

#include "ir/dim.h"

namespace onnxhone {

// `size` is a factor of axis `left` of one shape, and of axis `right` of another.
struct SharedFactor {
  Dim size;
  size_t left, right;
};

// The coarsest shape from which both come by merging adjacent axes, without sizes of 1: [6,4] and [2,12]
// give [2,3,4]. Nothing if none is found, as for [6,4] and [4,6].
std::optional<std::vector<SharedFactor>> shared_factors(Dims left, Dims right);

// A new order for the elements of a tensor, whatever its shape before and after: the elements are seen in the
// shape `factors`, and those axes are permuted. So a Reshape is the identity.
//
// The form is canonical: no factor is 1, and no two neighbours stay neighbours. The identity has no factors.
class Rearrangement {
 public:
  Rearrangement() = default;
  // That of a Transpose.
  Rearrangement(const Dims& shape, const Ints& permutation);

  const Dims& factors() const { return factors_; }
  const Ints& permutation() const { return permutation_; }
  bool is_identity() const { return factors_.empty(); }
  bool operator==(const Rearrangement&) const = default;

  Rearrangement inverse() const;
  // Nothing if the two cut the elements at places that do not nest.
  std::optional<Rearrangement> then(const Rearrangement& next) const;

  // The same within each of `count` tensors that lie one after another.
  Rearrangement repeated(int64_t count) const;
  // The r with r.repeated(count) == *this, if there is one.
  std::optional<Rearrangement> within_each_of(int64_t count) const;

  // The permutation of the axes of `shape` that gives this order, if there is one. Axes of size 1 go where
  // `wanted` has them if the result is then `wanted`, and otherwise stay.
  std::optional<Ints> as_transpose(const Dims& shape, const Dims& wanted) const;

 private:
  Dims factors_;
  Ints permutation_;
};

// The shape that a Transpose gives.
Dims transposed_shape(const Dims& shape, const Ints& permutation);

}  // namespace onnxhone
