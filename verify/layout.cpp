#include "verify/layout.h"

#include <cmath>
#include <cstring>
#include <numeric>

#include "ir/convert.h"
#include "ir/hash.h"

namespace onnxhone {
namespace {

constexpr int64_t max_permuted_rank = 6;
constexpr int64_t sample_size = 1024;

// The sum of the gaps between sampled elements, where the candidate's lie `strides` apart.
double sampled_gap(const Tensor& original, const Tensor& candidate, const Ints& strides) {
  const Ints original_strides = strides_of(original.shape());
  double sum = 0;
  for (int64_t i = 0; i < std::min(sample_size, original.size()); ++i) {
    const int64_t position = original.size() <= sample_size ? i : mix_hash(i, 1) % original.size();
    int64_t source = 0;
    for (int64_t axis = 0; axis < original.rank(); ++axis)
      source += position / original_strides[axis] % original.shape()[axis] * strides[axis];
    const double ours = to_double(original.part(position, {}));
    const double theirs = to_double(candidate.part(source, {}));
    // Relative, so that an outlier or a NaN counts once.
    const double gap = std::abs(ours - theirs) / (std::abs(ours) + std::abs(theirs));
    if (ours != theirs && !(std::isnan(ours) && std::isnan(theirs))) sum += std::isnan(gap) ? 1 : gap;
  }
  return sum;
}

}  // namespace

Ints permuted(const Ints& items, const Ints& axes) {
  Ints selected;
  for (const int64_t axis : axes) selected.push_back(items[axis]);
  return selected;
}

Tensor permuted(const Tensor& tensor, const Ints& axes) {
  Tensor result(tensor.type(), permuted(tensor.shape(), axes));
  const Ints strides = permuted(strides_of(tensor.shape()), axes);
  const int64_t width = byte_size(tensor.type());
  const std::byte* source = tensor.bytes().data();
  std::byte* target = result.writable_bytes().data();
  Ints index(axes.size());
  for (int64_t position = 0; position < result.size(); ++position, next_index(index, result.shape())) {
    const int64_t from = std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
    std::memcpy(target + position * width, source + from * width, width);
  }
  return result;
}

Ints likeliest_axes(const Tensor& original, const Tensor& candidate) {
  if (candidate.rank() != original.rank() || candidate.rank() > max_permuted_rank) return {};
  // Where neither fits, another shape is more likely a transposition than a reshape.
  const double handicap = candidate.shape() == original.shape() ? 0.5 : 2;
  double least = handicap * sampled_gap(original, candidate, strides_of(original.shape()));
  Ints best;
  for (Ints axes = count_up(candidate.rank()); least > 0 && std::ranges::next_permutation(axes).found;) {
    if (permuted(candidate.shape(), axes) != original.shape()) continue;
    const double gap = sampled_gap(original, candidate, permuted(strides_of(candidate.shape()), axes));
    if (gap >= least) continue;
    least = gap;
    best = axes;
  }
  return best;
}

Tensor in_original_layout(const Tensor& candidate, const Ints& axes, const Shape& original_shape) {
  return axes.empty() ? candidate.reshaped(original_shape) : permuted(candidate, axes);
}

Tensor in_candidate_layout(const Tensor& original, const Ints& axes, const Shape& candidate_shape) {
  return in_original_layout(original, inverse_order(axes), candidate_shape);
}

}  // namespace onnxhone
