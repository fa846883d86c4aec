// LpNormalization, MeanVarianceNormalization and LRN.
#include <limits>

#include "kernels/reduction/axes.h"
#include "kernels/reduction/family.h"
#include "kernels/reduction/formulas.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

using tuned::Binary;
using tuned::Unary;

void lp_normalization_shape(ShapeCall& call) {
  const int64_t p = call.node().get<int64_t>("p");
  require(p == 1 || p == 2, "p must be 1 or 2, not ", p);
  same_shape_along_axis(call);
}

// x / norm(x), or 0 where the norm is 0.
void lp_normalization_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Ints axes{resolve_axis(call.node().get<int64_t>("axis"), x.rank())};
  const Tensor norms = call.node().get<int64_t>("p") == 1
                           ? folded(call, Fold::sum, magnitudes(call, x), axes)
                           : applied(call, Unary::sqrt, folded(call, Fold::sum, squares(call, x), axes));
  const Tensor divisors = mapped(call, floats, norms, []<class T>(T norm) {
    return norm == 0 ? std::numeric_limits<T>::infinity() : norm;
  });
  call.set_output(0, combined(call, Binary::div, x, divisors));
}

void mean_variance_shape(ShapeCall& call) {
  for (const int64_t axis : call.node().get<Ints>("axes")) resolve_axis(axis, call.rank(0));
  same_shape(call);
}

// (x - mean) / (deviation + 1e-9), as in the operator's function body.
void mean_variance_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Ints axes = reduced_axes(call);
  Tensor centered = combined(call, Binary::sub, x, mean_over(call, x, axes));
  const Tensor deviations = applied(call, Unary::sqrt, mean_over(call, squares(call, centered), axes));
  const Tensor divisors = mapped(call, floats, deviations, [](auto deviation) { return deviation + 1e-9F; });
  call.set_output(0, combined(call, Binary::div, std::move(centered), divisors));
}

void lrn_shape(ShapeCall& call) {
  require(call.rank(0) >= 2, "the input must have rank 2 or more, not ", call.rank(0));
  const int64_t size = call.node().get<int64_t>("size");
  require(size > 0, "the size must be positive, not ", size);
  same_shape(call);
}

// Each plane meets its neighbours in calls of the vector loops, which cost something however small it is.
Dim lrn_work(const ShapeCall& call) {
  const Dims& x = call.shape(0);
  return x[0] * x[1] * min(x[1], call.node().get<int64_t>("size")) * (product(std::span(x).subspan(2)) + 500);
}

// x / (bias + alpha / size * s) ^ beta, where s sums the squares of `size` channels around that of x.
template <class T>
void local_response(const KernelCall& call, const T* x, T* y) {
  const AxisSplit layout = split_at(call.input(0).shape(), 1);
  const int64_t channels = layout.size;
  const int64_t area = layout.inner;
  const int64_t size = call.node().get<int64_t>("size");
  const T weight = call.node().get<float>("alpha") / static_cast<T>(size);
  const T bias = call.node().get<float>("bias");
  const T beta = call.node().get<float>("beta");
  const auto binary = vector_loops_of<T>(call).binary;
  const int64_t cost = (std::min(size, channels) + 8) * area;
  call.team().parallel_for(layout.outer * channels, cost, [&](int64_t begin, int64_t end) {
    T* term = call.team().scratch<T>(area).data();
    for (int64_t plane = begin; plane < end; ++plane) {
      T* sum = y + plane * area;
      const auto step = [&](Binary operation, const T* left, const T* right, int64_t right_stride,
                            T* result) {
        binary(operation, {1, area, {left, 0, 1}, {right, 0, right_stride}, result});
      };
      const int64_t channel = plane % channels;
      const int64_t last = plane + std::min(size / 2, channels - 1 - channel);
      std::fill_n(sum, area, 0);
      for (int64_t neighbour = plane - std::min((size - 1) / 2, channel); neighbour <= last; ++neighbour) {
        step(Binary::mul, x + neighbour * area, x + neighbour * area, 1, term);
        step(Binary::add, sum, term, 1, sum);
      }
      step(Binary::mul, sum, &weight, 0, sum);
      step(Binary::add, sum, &bias, 0, sum);
      step(Binary::pow, sum, &beta, 0, sum);
      step(Binary::div, x + plane * area, sum, 1, sum);
    }
  });
}

void lrn_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  dispatch(floats, x.type(), [&]<class T>() {
    local_response(call, x.values<T>().data(), call.output(0).writable<T>().data());
  });
}

}  // namespace

Operators normalization_operators() {
  return {
      {"LpNormalization", lp_normalization_shape, lp_normalization_kernel},
      {"MeanVarianceNormalization", mean_variance_shape, mean_variance_kernel},
      {.name = "LRN", .shape = lrn_shape, .kernel = lrn_kernel, .multiply_adds = lrn_work},
  };
}

}  // namespace onnxhone
