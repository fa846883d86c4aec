#include <algorithm>
#include <cmath>

#include "kernels/linear/family.h"

namespace onnxhone {
namespace {

// Gaussian elimination with partial pivoting, in place. Eigen's LU picks its blocks by the size of the cache,
// so folding with it would round differently from machine to machine.
double determinant(std::span<double> matrix, int64_t size) {
  const auto row = [&](int64_t i) { return matrix.subspan(i * size, size); };
  double result = 1;
  for (int64_t k = 0; k < size; ++k) {
    int64_t largest = k;
    for (int64_t i = k + 1; i < size; ++i) {
      if (std::abs(row(i)[k]) > std::abs(row(largest)[k])) largest = i;
    }
    if (largest != k) std::ranges::swap_ranges(row(k), row(largest));
    const double pivot = row(k)[k];
    result *= largest == k ? pivot : -pivot;
    for (int64_t i = k + 1; i < size; ++i) {
      // A singular matrix is still worked through, so that a NaN in it reaches the result.
      const double factor = row(i)[k] / (pivot == 0 ? 1 : pivot);
      for (int64_t j = k + 1; j < size; ++j) row(i)[j] -= factor * row(k)[j];
    }
  }
  return result;
}

template <class T>
void determinants(std::span<const T> matrices, int64_t size, std::span<T> results) {
  std::vector<double> matrix(size * size);
  for (size_t i = 0; i < results.size(); ++i) {
    std::ranges::copy(matrices.subspan(i * matrix.size(), matrix.size()), matrix.begin());
    results[i] = static_cast<T>(determinant(matrix, size));
  }
}

void det_shape(ShapeCall& call) {
  const Dims& x = call.shape(0);
  require(x.size() >= 2, "the input must have rank 2 or more, not ", x.size());
  unify(x[x.size() - 2], x.back(), "the matrices must be square, not ", x);
  call.set_shape(0, Dims(x.begin(), x.end() - 2));
}

void det_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output(0);
  dispatch(floats, x.type(), [&]<class T>() { determinants(x.values<T>(), x.dim(-1), y.writable<T>()); });
}

Dim det_work(const ShapeCall& call) { return floor_div(product(call.shape(0)) * call.shape(0).back(), 3); }

}  // namespace

Operators det_operators() {
  return {{.name = "Det", .shape = det_shape, .kernel = det_kernel, .multiply_adds = det_work}};
}

}  // namespace onnxhone
