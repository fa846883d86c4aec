// The ten Reduce operators.
#include <cmath>
#include <numeric>

#include "ir/convert.h"
#include "kernels/reduction/axes.h"
#include "kernels/reduction/family.h"
#include "kernels/reduction/formulas.h"

namespace onnxhone {
namespace {

using tuned::Binary;
using tuned::Unary;

// What can be told without the axes, or without the input's rank.
std::optional<Dims> open_reduced_shape(const ShapeCall& call) {
  const std::optional<Dims> axes = call.has("axes") ? call.elements("axes") : Dims{};
  std::optional<Dims> shape = call.type(0).shape;
  if (call.node().flag("keepdims")) {
    if (shape) std::ranges::replace_if(*shape, [](const Dim& size) { return size != 1; }, Dim::unknown());
    return shape;
  }
  if (axes && axes->empty() && !call.node().flag("noop_with_empty_axes")) return Dims{};
  if (!axes || !shape || axes->size() != 1) return std::nullopt;  // Two axes might be the same one.
  require(!shape->empty(), "a scalar has no axis to reduce");
  return Dims(shape->size() - 1, Dim::unknown());
}

void reduce_shape(ShapeCall& call) {
  const std::optional<Ints> axes = reduced_axes(call);
  call.set_shape(
      0, axes ? reduced_shape(call.shape(0), *axes, call.node().flag("keepdims")) : open_reduced_shape(call));
}

template <Fold Kind>
Tensor plain(const KernelCall& call, const Tensor& x, const Ints& axes) {
  return folded(call, Kind, x, axes);
}

Tensor mean(const KernelCall& call, const Tensor& x, const Ints& axes) { return mean_over(call, x, axes); }

Tensor l1(const KernelCall& call, const Tensor& x, const Ints& axes) {
  return folded(call, Fold::sum, magnitudes(call, x), axes);
}

Tensor sum_square(const KernelCall& call, const Tensor& x, const Ints& axes) {
  return folded(call, Fold::sum, squares(call, x), axes);
}

// Roots and logarithms of integers are computed in float64, and then truncated.
Tensor as_float(const Tensor& x) { return is_float(x.type()) ? x : converted(x, ElementType::float64); }

Tensor l2(const KernelCall& call, const Tensor& x, const Ints& axes) {
  return applied(call, Unary::sqrt, sum_square(call, as_float(x), axes));
}

Tensor log_sum(const KernelCall& call, const Tensor& x, const Ints& axes) {
  return applied(call, Unary::log, folded(call, Fold::sum, as_float(x), axes));
}

// log(sum(exp(x - peak))) + peak, which cannot overflow. An infinite peak is left in, to avoid inf - inf.
Tensor log_sum_exp(const KernelCall& call, const Tensor& x, const Ints& axes) {
  const Tensor terms = as_float(x);
  const Tensor peak = mapped(call, floats, folded(call, Fold::max, terms, axes),
                             [](auto value) { return std::isfinite(value) ? value : 0; });
  const Tensor powers = applied(call, Unary::exp, combined(call, Binary::sub, terms, peak));
  return combined(call, Binary::add, log_sum(call, powers, axes), peak);
}

using Formula = Tensor (*)(const KernelCall&, const Tensor& x, const Ints& axes);

template <Formula Compute>
void reduce_kernel(KernelCall& call) {
  call.set_output(0, Compute(call, call.input(0), reduced_axes(call)).reshaped(call.output_shape(0)));
}

Dim fold_pair(Fold fold, const Dim& a, const Dim& b) {
  if (fold == Fold::sum) return a + b;
  if (fold == Fold::product) return a * b;
  return fold == Fold::max ? max(a, b) : min(a, b);
}

std::optional<Dims> fold_elements(const ShapeCall& call, Fold fold) {
  const std::optional<Ints> axes = reduced_axes(call);
  const std::optional<Shape> shape = call.type(0).static_shape();
  if (!axes || !shape || element_count(*shape) > max_symbolic_elements) return std::nullopt;
  const std::optional<Dims> elements = call.elements(0);
  if (!elements || elements->empty()) return std::nullopt;
  const Ints strides = broadcast_strides(*to_constants(reduced_shape(call.shape(0), *axes, true)), *shape);
  Dims results;
  Ints index(shape->size());
  for (const Dim& element : *elements) {
    const int64_t position = std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
    if (position == std::ssize(results)) {
      results.push_back(element);
    } else {
      results[position] = fold_pair(fold, results[position], element);
    }
    next_index(index, *shape);
  }
  return results;
}

template <Formula Compute>
Operator reduction(std::string_view name) {
  return {name, reduce_shape, reduce_kernel<Compute>, Trait::any_rank};
}

template <Fold Kind>
Operator plain_reduction(std::string_view name) {
  Operator op = reduction<plain<Kind>>(name);
  op.elements = [](const ShapeCall& call) { return fold_elements(call, Kind); };
  return op;
}

}  // namespace

Operators reduce_operators() {
  return {
      plain_reduction<Fold::sum>("ReduceSum"),
      plain_reduction<Fold::product>("ReduceProd"),
      plain_reduction<Fold::max>("ReduceMax"),
      plain_reduction<Fold::min>("ReduceMin"),
      reduction<mean>("ReduceMean"),
      reduction<l1>("ReduceL1"),
      reduction<l2>("ReduceL2"),
      reduction<sum_square>("ReduceSumSquare"),
      reduction<log_sum>("ReduceLogSum"),
      reduction<log_sum_exp>("ReduceLogSumExp"),
  };
}

}  // namespace onnxhone
