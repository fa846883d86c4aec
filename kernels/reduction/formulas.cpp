#include "kernels/reduction/formulas.h"

#include <limits>
#include <utility>

#include "kernels/math/elementwise.h"

namespace onnxhone {
namespace {

template <class T, class Combine>
void fold_plainly(const AxisSplit& layout, T identity, Combine combine, const Tensor& x, Tensor& y) {
  const auto [outer, size, inner] = layout;
  const T* from = x.values<T>().data();
  std::ranges::fill(y.writable<T>(), identity);
  for (int64_t block = 0; block < outer && inner > 0; ++block) {
    T* to = y.writable<T>().data() + block * inner;
    for (int64_t row = 0; row < size; ++row, from += inner) std::transform(to, to + inner, from, to, combine);
  }
}

void fold_axis(const KernelCall& call, Fold fold, const AxisSplit& layout, const Tensor& x, Tensor& y) {
  if (is_float(x.type()) && fold != Fold::product) {
    using enum tuned::Reduction;
    const tuned::Reduction kind = fold == Fold::sum ? sum : fold == Fold::max ? max : min;
    dispatch(floats, x.type(), [&]<class T>() {
      vector_loops_of<T>(call).reduce(kind, {layout.outer, layout.size, layout.inner}, x.values<T>().data(),
                                      y.writable<T>().data(), call.team());
    });
  } else if (fold == Fold::sum || fold == Fold::product) {
    dispatch(summable, x.type(), [&]<class T>() {
      const auto combine = [fold](T a, T b) {
        return fold == Fold::sum ? wrapping(std::plus(), a, b) : wrapping(std::multiplies(), a, b);
      };
      fold_plainly<T>(layout, fold == Fold::sum ? 0 : 1, combine, x, y);
    });
  } else {
    dispatch(integers | booleans, x.type(), [&]<class T>() {
      using Limits = std::numeric_limits<T>;
      const auto combine = [fold](T a, T b) { return fold == Fold::max ? std::max(a, b) : std::min(a, b); };
      fold_plainly<T>(layout, fold == Fold::max ? Limits::min() : Limits::max(), combine, x, y);
    });
  }
}

// `x` itself if it may be overwritten, else new memory of its type and shape.
Tensor target_for(const KernelCall& call, const Tensor& x) {
  return x.is_sole_owner() ? x : call.temporary(x.type(), x.shape());
}

}  // namespace

// Each run of neighbouring axes is folded in one pass, the innermost first.
Tensor folded(const KernelCall& call, Fold fold, Tensor x, std::span<const int64_t> axes) {
  Shape shape = x.shape();
  const auto joins_run = [&](int64_t axis) { return shape[axis] == 1 || std::ranges::count(axes, axis) > 0; };
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1 || !joins_run(axis)) continue;
    AxisSplit layout{.size = 1, .inner = element_count(std::span(shape).subspan(axis + 1))};
    for (; axis >= 0 && joins_run(axis); --axis) layout.size *= std::exchange(shape[axis], 1);
    layout.outer = element_count(std::span(shape).first(axis + 1));
    Tensor y = call.temporary(x.type(), shape);
    if (y.size() > 0) fold_axis(call, fold, layout, x, y);
    x = std::move(y);
  }
  return x;
}

Tensor mean_over(const KernelCall& call, const Tensor& x, std::span<const int64_t> axes) {
  int64_t count = 1;
  for (const int64_t axis : axes) count *= x.dim(axis);
  return mapped(call, summable, folded(call, Fold::sum, x, axes), [count]<class T>(T sum) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(count == 0 ? 0 : sum / count);
    } else {
      return sum / static_cast<T>(count);
    }
  });
}

Tensor magnitudes(const KernelCall& call, const Tensor& x) {
  if (is_float(x.type())) return applied(call, tuned::Unary::abs, x);
  return mapped(call, summable, x,
                []<class T>(T value) { return value > 0 ? value : wrapping(std::minus(), T{0}, value); });
}

Tensor squares(const KernelCall& call, const Tensor& x) {
  if (is_float(x.type())) return combined(call, tuned::Binary::mul, x, x);
  return mapped(call, summable, x, [](auto value) { return wrapping(std::multiplies(), value, value); });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): owning `x` is what allows it to be overwritten.
Tensor applied(const KernelCall& call, tuned::Unary function, Tensor x) {
  Tensor y = target_for(call, x);
  apply_tuned(call, {function}, x, y);
  return y;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): owning `x` is what allows it to be overwritten.
Tensor combined(const KernelCall& call, tuned::Binary operation, Tensor x, const Tensor& operand) {
  Tensor y = target_for(call, x);
  apply_tuned(call, operation, x, operand, y);
  return y;
}

void scale_and_shift(const KernelCall& call, const AxisSplit& layout, const Tensor& x, const Tensor& scale,
                     const Tensor& shift, Tensor& y) {
  dispatch(floats, x.type(), [&]<class T>() {
    vector_loops_of<T>(call).scale_and_shift({layout.outer, layout.size, layout.inner}, x.values<T>().data(),
                                             scale.values<T>().data(), shift.values<T>().data(),
                                             y.writable<T>().data(), call.team());
  });
}

}  // namespace onnxhone
