// Rules 16 to 18: dilated kernels, and means over the whole image.
#include "kernels/linear/window.h"
#include "kernels/reduction/axes.h"
#include "optimizer/rules/npu/family.h"

namespace onnxhone {
namespace {

// A dilation of 24 makes a 3x3 kernel 267 times as large.
constexpr int64_t max_kernel_bytes = 1 << 28;

// result[m, c, i * dilation, ...] = weights[m, c, i, ...], and 0 elsewhere.
Tensor with_gaps(const Tensor& weights, const Shape& shape, const Ints& dilations) {
  Tensor result = Tensor::zeros(weights.type(), shape);
  Ints strides = strides_of(shape);
  for (size_t i = 0; i < dilations.size(); ++i) strides[i + 2] *= dilations[i];
  const int64_t width = byte_size(weights.type());
  Ints index(shape.size());
  for (int64_t from = 0; from < weights.size(); ++from, next_index(index, weights.shape())) {
    int64_t to = 0;
    for (size_t axis = 0; axis < index.size(); ++axis) to += index[axis] * strides[axis];
    std::ranges::copy(weights.bytes().subspan(from * width, width),
                      result.writable_bytes().subspan(to * width).begin());
  }
  return result;
}

// The kernel spans as much as before, so automatic pads stay the same too.
Outcome undilate_conv(const Node& conv, Patch& patch) {
  const auto is_one = [](int64_t dilation) { return dilation == 1; };
  if (std::ranges::all_of(conv.get<Ints>("dilations", {}), is_one)) return no_match;
  const Tensor* weights = conv.input(1).constant();
  if (!weights) return declined("it has dilations, and its weights are not constant");
  const Window window = read_window(conv, spatial_part(weights->shape()));
  Ints kernel = window.kernel;
  for (int64_t i = 0; i < window.rank(); ++i) kernel[i] = (kernel[i] - 1) * window.dilations[i] + 1;
  const Attributes changes{{"dilations", Ints(kernel.size(), 1)}, {"kernel_shape", kernel}};
  if (kernel == window.kernel) return patch.replace(conv, patch.copy(conv, conv.inputs(), changes));

  Shape shape{weights->dim(0), weights->dim(1)};
  shape.insert(shape.end(), kernel.begin(), kernel.end());
  if (memory_size(weights->type(), shape) > max_kernel_bytes)
    return declined("without dilations its weights would take over 256 MiB");
  const Value& spread = patch.constant(with_gaps(*weights, shape, window.dilations));
  return patch.replace(conv, patch.copy(conv, 1, spread, changes));
}

Outcome pool_to_global(const Node& pool, Patch& patch) {
  const Value& x = pool.input(0);
  const std::optional<Ints> sizes = x.shape() ? to_constants(spatial_part(*x.shape())) : std::nullopt;
  if (!sizes) return declined("the spatial sizes of the input are not known");
  const Window window = explicit_window(pool).value();
  for (int64_t i = 0; i < window.rank(); ++i) {
    if (window.kernel[i] > 1 && window.dilations[i] > 1) return declined("the window is dilated");
  }
  if (window.kernel != *sizes) return declined("the window is not the whole input");
  if (window.pads != Ints(window.pads.size(), 0)) return declined("it pads the input");
  return patch.replace(pool, patch.add(Op::GlobalAveragePool, {x}));
}

// Runtimes pool fewer kinds of tensor than they reduce.
std::string_view obstacle_to_pooling(const Value& x) {
  constexpr int64_t max_rank = 5;
  if (x.element_type() == ElementType::float64) return "runtimes have no GlobalAveragePool for float64";
  if (x.rank() > max_rank) return "runtimes pool over at most 3 spatial axes";
  const auto is_empty = [](const Dim& size) { return size == 0; };
  return std::ranges::any_of(std::span(*x.shape()).subspan(1), is_empty) ? "the input is empty" : "";
}

Outcome mean_to_pool(const Node& mean, Patch& patch) {
  const Value& x = mean.input(0);
  if (!x.shape()) return declined("the rank of the input is not known");
  if (!is_float(x.element_type())) return declined("it is not floating point");
  if (x.rank() < 3) return declined("the input has no spatial axes");
  const std::optional<Ints> axes = reduced_axes(mean);
  if (!axes) return declined("the axes are not constant");
  if (!std::ranges::equal(*axes, spatial_part(count_up(*x.rank()))))
    return declined("the axes are not exactly the spatial ones");
  if (const std::string_view obstacle = obstacle_to_pooling(x); !obstacle.empty()) return declined(obstacle);
  const Value& pooled = patch.add(Op::GlobalAveragePool, {x});
  return patch.replace(mean,
                       mean.flag("keepdims") ? pooled : patch.add(Op::Flatten, {pooled}, {{"axis", 1}}));
}

}  // namespace

Rules npu_window_rules() {
  return {
      {"undilate-conv",
       "Conv with dilations -> Conv with zeros in the gaps of its kernel",
       {Op::Conv},
       undilate_conv,
       stage_of_row(16),
       Accuracy::rounding},
      {"pool-to-global",
       "AveragePool whose window is the whole input -> GlobalAveragePool",
       {Op::AveragePool},
       pool_to_global,
       stage_of_row(17),
       Accuracy::rounding},
      {"mean-to-pool",
       "ReduceMean over the spatial axes -> GlobalAveragePool, and Flatten if keepdims is 0",
       {Op::ReduceMean},
       mean_to_pool,
       stage_of_row(18),
       Accuracy::rounding},
  };
}

}  // namespace onnxhone
