// Steps on whole tensors, from which reductions and normalizations are put together.
// A step overwrites `x` if nothing else shares it, and may return a view of it.
#pragma once

#include <functional>
#include <span>

#include "kernels/kernel_call.h"
#include "kernels/tuned/build.h"

namespace onnxhone {

template <class T>
const tuned::VectorLoops<T>& vector_loops_of(const KernelCall& call) {
  return call.build().loops<T>().vectors;
}

// `operation(a, b)`, where integers wrap.
template <class T, class Operation>
T wrapping(Operation operation, T a, T b) {
  using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  return static_cast<T>(operation(static_cast<Wide>(a), static_cast<Wide>(b)));
}

// The types that sums and products are defined for.
inline constexpr auto summable = floats | Types<int32_t, int64_t, uint32_t, uint64_t>{};

// `function` of each element, in a plain loop.
template <class... Ts, class Function>
Tensor mapped(const KernelCall& call, Types<Ts...> types, const Tensor& x, Function function) {
  Tensor y = call.temporary(x.type(), x.shape());
  dispatch(types, x.type(),
           [&]<class T>() { std::ranges::transform(x.values<T>(), y.writable<T>().begin(), function); });
  return y;
}

enum class Fold { sum, product, max, min };

// These leave the axes in place, with size 1. `axes` are counted from the front.
Tensor folded(const KernelCall& call, Fold fold, Tensor x, std::span<const int64_t> axes);
Tensor mean_over(const KernelCall& call, const Tensor& x, std::span<const int64_t> axes);

Tensor magnitudes(const KernelCall& call, const Tensor& x);
Tensor squares(const KernelCall& call, const Tensor& x);

// These are for floats. `operand` has the type of `x`, and broadcasts to its shape.
Tensor applied(const KernelCall& call, tuned::Unary function, Tensor x);
Tensor combined(const KernelCall& call, tuned::Binary operation, Tensor x, const Tensor& operand);

// y = x * scale + shift, where `scale` and `shift` run along the middle axis of `layout`.
void scale_and_shift(const KernelCall& call, const AxisSplit& layout, const Tensor& x, const Tensor& scale,
                     const Tensor& shift, Tensor& y);

}  // namespace onnxhone
