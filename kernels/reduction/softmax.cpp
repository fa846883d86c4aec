// Softmax and LogSoftmax.
#include "kernels/reduction/axes.h"
#include "kernels/reduction/family.h"
#include "kernels/reduction/formulas.h"

namespace onnxhone {
namespace {

void softmax_kernel(KernelCall& call) {
  const AxisSplit lines = softmax_lines(call);
  const Tensor& x = call.input(0);
  Tensor& y = call.output_in_place({0});
  dispatch(floats, x.type(), [&]<class T>() {
    const tuned::VectorLoops<T>& loops = vector_loops_of<T>(call);
    const auto loop = call.node().is(Op::LogSoftmax) ? loops.log_softmax : loops.softmax;
    loop({lines.outer, lines.size, lines.inner}, x.values<T>().data(), y.writable<T>().data(), call.team());
  });
}

}  // namespace

Operators softmax_operators() {
  return {
      {"Softmax", same_shape_along_axis, softmax_kernel},
      {"LogSoftmax", same_shape_along_axis, softmax_kernel},
  };
}

}  // namespace onnxhone
