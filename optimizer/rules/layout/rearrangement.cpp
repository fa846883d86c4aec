#include "optimizer/rules/layout/rearrangement.h"

#include <algorithm>

namespace onnxhone {
namespace {

// 0, ..., count - 1, in the order of their keys. Ties keep their order.
Ints sorted_by(size_t count, FunctionRef<int64_t(int64_t)> key) {
  Ints order = count_up(static_cast<int64_t>(count));
  std::ranges::sort(order, {}, [&](int64_t i) { return std::pair(key(i), i); });
  return order;
}

// `moved` has the axes of `shape` whose size is not 1. They go to the like places of `layout`.
Ints with_unit_axes(const Ints& moved, const Dims& shape, const Dims& layout) {
  Ints permutation;
  auto next_moved = moved.begin();
  auto next_unit = shape.begin();
  for (const Dim& size : layout) {
    if (size == 1) next_unit = std::find(next_unit, shape.end(), Dim(1));
    permutation.push_back(size == 1 ? next_unit++ - shape.begin() : *next_moved++);
  }
  return permutation;
}

}  // namespace

std::optional<std::vector<SharedFactor>> shared_factors(Dims left, Dims right) {
  std::vector<SharedFactor> factors;
  for (size_t i = 0, j = 0;;) {
    while (i < left.size() && left[i] == 1) ++i;
    while (j < right.size() && right[j] == 1) ++j;
    if (i == left.size() && j == right.size()) return factors;
    if (i == left.size() || j == right.size()) return std::nullopt;

    const Dim factor = exact_quotient(left[i], right[j]) ? right[j] : left[i];
    const std::optional<Dim> left_rest = exact_quotient(left[i], factor);
    const std::optional<Dim> right_rest = exact_quotient(right[j], factor);
    if (!left_rest || !right_rest) return std::nullopt;
    factors.push_back({factor, i, j});
    left[i] = *left_rest;
    right[j] = *right_rest;
  }
}

Dims transposed_shape(const Dims& shape, const Ints& permutation) {
  Dims result;
  result.reserve(permutation.size());
  for (const int64_t axis : permutation) result.push_back(shape.at(axis));
  return result;
}

Rearrangement::Rearrangement(const Dims& shape, const Ints& permutation) {
  Ints moved = permutation;
  std::erase_if(moved, [&](int64_t axis) { return shape.at(axis) == 1; });
  if (std::ranges::is_sorted(moved)) return;

  const Ints places = sorted_by(moved.size(), [&](int64_t i) { return moved[i]; });
  Ints first_places;
  for (size_t i = 0; i < places.size(); ++i) {
    const Dim& size = shape[moved[places[i]]];
    if (i > 0 && places[i] == places[i - 1] + 1) {
      factors_.back() = factors_.back() * size;
    } else {
      factors_.push_back(size);
      first_places.push_back(places[i]);
    }
  }
  permutation_ = sorted_by(first_places.size(), [&](int64_t i) { return first_places[i]; });
}

Rearrangement Rearrangement::inverse() const {
  return {transposed_shape(factors_, permutation_), inverse_order(permutation_)};
}

std::optional<Rearrangement> Rearrangement::then(const Rearrangement& next) const {
  if (is_identity()) return next;
  if (next.is_identity()) return *this;
  const auto between = shared_factors(transposed_shape(factors_, permutation_), next.factors_);
  if (!between) return std::nullopt;

  const Ints next_places = inverse_order(next.permutation_);
  const Ints before = sorted_by(between->size(), [&](int64_t i) { return permutation_[(*between)[i].left]; });
  const Ints after = sorted_by(between->size(), [&](int64_t i) { return next_places[(*between)[i].right]; });
  const Ints places_before = inverse_order(before);
  Dims shape;
  Ints permutation;
  for (size_t i = 0; i < between->size(); ++i) {
    shape.push_back((*between)[before[i]].size);
    permutation.push_back(places_before[after[i]]);
  }
  return Rearrangement(shape, permutation);
}

Rearrangement Rearrangement::repeated(int64_t count) const {
  Dims shape = factors_;
  shape.insert(shape.begin(), count);
  Ints permutation{0};
  for (const int64_t axis : permutation_) permutation.push_back(axis + 1);
  return {shape, permutation};
}

std::optional<Rearrangement> Rearrangement::within_each_of(int64_t count) const {
  if (is_identity() || count == 1) return *this;
  const std::optional<Dim> rest = exact_quotient(factors_.front(), count);
  if (permutation_.front() != 0 || !rest) return std::nullopt;
  Dims shape = factors_;
  shape.front() = *rest;
  return Rearrangement(shape, permutation_);
}

std::optional<Ints> Rearrangement::as_transpose(const Dims& shape, const Dims& wanted) const {
  const auto shared = shared_factors(shape, factors_);
  const bool cuts_an_axis =
      !shared || std::ranges::adjacent_find(*shared, {}, &SharedFactor::left) != shared->end();
  if (cuts_an_axis) return std::nullopt;

  const Ints places = inverse_order(permutation_);
  Ints moved = sorted_by(shared->size(), [&](int64_t i) { return places[(*shared)[i].right]; });
  for (int64_t& axis : moved) axis = static_cast<int64_t>((*shared)[axis].left);
  Dims wanted_sizes = wanted;
  std::erase(wanted_sizes, Dim(1));
  const bool fits = wanted.size() == shape.size() && transposed_shape(shape, moved) == wanted_sizes;
  return with_unit_axes(moved, shape, fits ? wanted : shape);
}

}  // namespace onnxhone
