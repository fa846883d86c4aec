#include "kernels/math/elementwise.h"

#include "ir/convert.h"
#include "kernels/math/inference.h"
#include "kernels/tuned/build.h"

namespace onnxhone {

void apply_tuned(const KernelCall& call, const tuned::UnaryFunction<double>& function, const Tensor& x,
                 Tensor& y) {
  dispatch(floats, x.type(), [&]<class T>() {
    const auto unary = call.build().loops<T>().vectors.unary;
    const T* input = x.values<T>().data();
    T* output = y.writable<T>().data();
    for_each_block({&x}, y, 2 * sizeof(T), call.team(), [&](const BroadcastBlock& block) {
      unary({function.kind, static_cast<T>(function.alpha), static_cast<T>(function.beta)},
            input + block.first, output + block.first, block.columns);
    });
  });
}

void apply_tuned(KernelCall& call, const tuned::UnaryFunction<double>& function) {
  apply_tuned(call, function, call.input(0), call.output_in_place({0}));
}

void apply_tuned(const KernelCall& call, tuned::Binary kind, const Tensor& a, const Tensor& b, Tensor& y) {
  dispatch(floats, y.type(), [&]<class T>() {
    const auto binary = call.build().loops<T>().vectors.binary;
    const std::array data{a.values<T>().data(), b.values<T>().data()};
    T* output = y.writable<T>().data();
    for_each_block({&a, &b}, y, sizeof(T), call.team(), [&](const BroadcastBlock& block) {
      const auto operand = [&](int index) {
        const auto [first, row_stride, column_stride] = block.operands[index];
        return tuned::Operand<T>{data[index] + first, row_stride, column_stride};
      };
      binary(kind, {block.rows, block.columns, operand(0), operand(1), output + block.first});
    });
  });
}

Tensor temporary_as(const KernelCall& call, const Tensor& tensor, ElementType type) {
  if (tensor.type() == type) return tensor;
  Tensor copy = call.temporary(type, tensor.shape());
  convert_into(tensor, copy);
  return copy;
}

Tensor right_operand(const KernelCall& call) {
  const Tensor& b = call.input(1);
  Shape shape = b.shape();
  shape.resize(b.rank() + trailing_ones(call.node(), call.input(0).rank(), b.rank()), 1);
  return b.reshaped(std::move(shape));
}

}  // namespace onnxhone
