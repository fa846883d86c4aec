// CumSum and CumProd.
#include "ir/convert.h"
#include "kernels/reduction/family.h"
#include "kernels/reduction/formulas.h"

namespace onnxhone {
namespace {

void cumulative_shape(ShapeCall& call) {
  if (const Tensor* axis = call.constant(1)) resolve_axis(to_int(*axis), call.rank(0));
  same_shape(call);
}

template <class Operation, int Identity>
void cumulative_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output(0);
  const AxisSplit layout = split_at(x.shape(), to_int(call.input(1)));
  const bool reverse = call.node().flag("reverse");
  const bool exclusive = call.node().flag("exclusive");
  const int64_t step = reverse ? -layout.inner : layout.inner;
  dispatch(summable, x.type(), [&]<class T>() {
    const auto combine = [](T a, T b) { return wrapping(Operation(), a, b); };
    for (int64_t block = 0; block < layout.outer; ++block) {
      const int64_t start = (block * layout.size + (reverse ? layout.size - 1 : 0)) * layout.inner;
      const T* from = x.values<T>().data() + start;
      T* to = y.writable<T>().data() + start;
      for (int64_t i = 0; i < layout.inner; ++i) to[i] = exclusive ? T{Identity} : from[i];
      for (int64_t row = 1; row < layout.size; ++row, from += step, to += step)
        std::transform(to, to + layout.inner, exclusive ? from : from + step, to + step, combine);
    }
  });
}

}  // namespace

Operators cumulative_operators() {
  return {
      {"CumSum", cumulative_shape, cumulative_kernel<std::plus<>, 0>},
      {"CumProd", cumulative_shape, cumulative_kernel<std::multiplies<>, 1>},
  };
}

}  // namespace onnxhone
