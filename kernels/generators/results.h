// How the generators type and fill their results.
#pragma once

#include <algorithm>

#include "ir/convert.h"
#include "kernels/operator.h"

namespace onnxhone {

// Gives result 0 the element type in the attribute, or else that of input 0.
void apply_dtype(ShapeCall& call, std::string_view attribute = "dtype");

// Sets the elements of `result`, of any numeric type, to what `next()` returns, in row-major order.
template <class Next>
void generate_into(const KernelCall& call, Tensor& result, Next next) {
  using T = std::invoke_result_t<Next>;
  const bool direct = result.type() == element_type_of<T>();
  Tensor values = direct ? result : call.temporary(element_type_of<T>(), result.shape());
  std::ranges::generate(values.writable<T>(), next);
  if (!direct) convert_into(values, result);
}

}  // namespace onnxhone
