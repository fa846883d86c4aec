// What the kernels of the elementwise operators share.
#pragma once

#include <utility>

#include "kernels/kernel_call.h"
#include "kernels/math/broadcast.h"
#include "kernels/tuned/vectors.h"

namespace onnxhone {

// The cost of an element for Team: one that takes an instruction or two, and one that calls libm or divides.
inline constexpr int64_t cheap_element = 8;
inline constexpr int64_t costly_element = 64;

// A file may hold any byte for a bool.
template <class T>
using StoredAs = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <class... Ts, class Function, size_t... Index>
void map_run(const BroadcastRun run, const Function function, std::index_sequence<Index...> /*operands*/) {
  using Result = StoredAs<std::invoke_result_t<Function, Ts...>>;
  auto* result = static_cast<Result*>(run.result);
#pragma omp simd
  for (int64_t i = 0; i < run.count; ++i) {
    result[i] = function(static_cast<Ts>(static_cast<const StoredAs<Ts>*>(run.operands[Index])[i])...);
  }
}

// result = function(operands...), with broadcasting. The operands hold `Ts`, and the result holds what
// `function` returns. It must not throw.
template <class... Ts, class Function>
void map_elements(const KernelCall& call, Operands operands, Tensor& result, const Function& function,
                  int64_t cost = cheap_element) {
  for_each_run(operands, result, cost, call.team(), [&](const BroadcastRun& run) {
    map_run<Ts...>(run, function, std::index_sequence_for<Ts...>{});
  });
}

// Result 0 = function(input 0), where both have the same one of `types`.
template <class Types, class Function>
void map_input(KernelCall& call, Types types, const Function& function, int64_t cost = cheap_element) {
  const Tensor& x = call.input(0);
  dispatch(types, x.type(), [&]<class T>() {
    map_elements<T>(
        call, {&x}, call.output_in_place({0}), [=](T value) -> T { return function(value); }, cost);
  });
}

// The tuned loops, on tensors of float32 or of float64.
void apply_tuned(const KernelCall& call, const tuned::UnaryFunction<double>& function, const Tensor& x,
                 Tensor& y);
void apply_tuned(const KernelCall& call, tuned::Binary kind, const Tensor& a, const Tensor& b, Tensor& y);
// From input 0 to result 0.
void apply_tuned(KernelCall& call, const tuned::UnaryFunction<double>& function);

template <tuned::Unary Kind>
void tuned_kernel(KernelCall& call) {
  apply_tuned(call, {Kind});
}

// `tensor` in another element type, in memory that counts against the run's limit.
Tensor temporary_as(const KernelCall& call, const Tensor& tensor, ElementType type);

// Input 1, in a shape that NumPy's rule lines up with input 0. See `trailing_ones`.
Tensor right_operand(const KernelCall& call);

// An integer as an unsigned type in which arithmetic wraps, and which is not promoted to int.
template <class T>
auto wrapping(T value) {
  return static_cast<std::common_type_t<unsigned, std::make_unsigned_t<T>>>(value);
}

}  // namespace onnxhone
