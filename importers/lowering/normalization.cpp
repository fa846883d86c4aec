#include "importers/lowering/normalization.h"

#include "importers/movement.h"

namespace onnxhone::importers {

Moments moments_of(Term x, const Ints& axes, bool keep_dims) {
  const Term mean = reduce(Op::ReduceMean, x, axes);
  const Term deviation = x - mean;
  return {keep_dims ? mean : squeeze(mean, axes),
          reduce(Op::ReduceMean, deviation * deviation, axes, keep_dims)};
}

Moments batch_moments(Term x, int64_t channel_axis) {
  Ints axes = count_up(x.rank());
  std::erase(axes, resolve_axis(channel_axis, x.rank()));
  return moments_of(x, axes, false);
}

Term batch_norm(Term x, int64_t channel_axis, Term scale, Term shift, const Moments& moments,
                double epsilon) {
  const auto all = [&](double number) {
    return expand(moments.mean.like(number), {size_of(moments.mean, 0)});
  };
  // Half-precision models keep these weights in float32.
  const Term data = cast(move_axis(x, channel_axis, 1), moments.mean.type());
  const Term result =
      emit(Op::BatchNormalization,
           {data, scale ? scale : all(1), shift ? shift : all(0), moments.mean, moments.variance},
           {{"epsilon", static_cast<float>(epsilon)}});
  return move_axis(cast(result, x.type()), 1, channel_axis);
}

Term l2_normalize(Term x, const Ints& axes, double epsilon) {
  return x / emit(Op::Sqrt, {reduce(Op::ReduceSum, x * x, axes) + epsilon});
}

}  // namespace onnxhone::importers
