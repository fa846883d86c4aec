#include "kernels/quantized/exact_sums.h"

#include <cmath>
#include <limits>

#include "ir/convert.h"
#include "kernels/linear/convolution.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/math/elementwise.h"
#include "kernels/quantized/quantization.h"
#include "kernels/reduction/formulas.h"

namespace onnxhone {
namespace {

// How an operand takes part in the sums: each reads lines along the middle axis of `split`, and has `depth`
// terms.
struct Lines {
  AxisSplit split;
  int64_t depth;
};

// levels - zero, in float32.
struct Centred {
  Tensor values;
  Tensor zero;
  // A bound on the Euclidean norm of the elements that one sum reads.
  double norm;
};

double largest_norm(const KernelCall& call, const Tensor& values, const Lines& lines) {
  // Sums this short take up half the range of float32 at worst, so measuring would gain nothing.
  if (lines.depth <= 128) return 255 * std::sqrt(lines.depth);
  const auto [outer, size, inner] = lines.split;
  const Tensor view = values.reshaped({outer, size, inner});
  Tensor sums = folded(call, Fold::sum, combined(call, tuned::Binary::mul, view, view), Ints{1});
  const double largest = to_double(folded(call, Fold::max, std::move(sums), count_up(3)));
  const int64_t lines_per_sum = lines.depth / size;
  // Far more than the rounding error of a pairwise sum.
  constexpr double margin = 1.001;
  return margin * std::sqrt(std::max(largest, 0.0) * static_cast<double>(lines_per_sum));
}

Centred centred_into(const KernelCall& call, const Levels& operand, const Lines& lines, Tensor values) {
  const auto& [levels, zero] = operand;
  if (is_float(levels.type())) {
    convert_into(levels, values);
    apply_tuned(call, tuned::Binary::sub, values, converted(zero, ElementType::float32), values);
    // These are no integers, so no bound makes their sums exact in float32.
    return {std::move(values), zero, std::numeric_limits<double>::infinity()};
  }
  dispatch(Types<int8_t, uint8_t>{}, levels.type(), [&]<class T>() {
    map_elements<T, T>(call, {&levels, &zero}, values,
                       [](T level, T origin) { return static_cast<float>(level - origin); });
  });
  const double norm = largest_norm(call, values, lines);
  return {std::move(values), zero, norm};
}

Centred centred(const KernelCall& call, const Levels& operand, const Lines& lines) {
  return centred_into(call, operand, lines, call.temporary(ElementType::float32, operand.levels.shape()));
}

// The zero point may change between runs even though the levels do not.
Centred centred_weight(const KernelCall& call, const Levels& operand, const Lines& lines, int input) {
  const auto* kept = call.cached<Centred>(input, [&] {
    return centred_into(call, operand, lines, Tensor(ElementType::float32, operand.levels.shape()));
  });
  return kept && identical(kept->zero, operand.zero) ? *kept : centred(call, operand, lines);
}

// By Cauchy and Schwarz, the magnitudes of a sum's terms add up to no more than the product of the norms.
ElementType exact_type(const Centred& a, const Centred& b, const Tensor& addend) {
  double largest_addend = 0;
  if (addend) {
    for (const double value : addend.values<int32_t>())
      largest_addend = std::max(largest_addend, std::abs(value));
  }
  return a.norm * b.norm + largest_addend <= 0x1p24 ? ElementType::float32 : ElementType::float64;
}

// `axis` counts from the back.
Lines lines_along(const Tensor& matrices, int64_t axis) {
  return {split_at(matrices.shape(), matrices.rank() + axis), matrices.dim(axis)};
}

}  // namespace

Tensor exact_product(const KernelCall& call, const LevelProduct& product, Shape shape) {
  const Centred a = centred(call, product.a, lines_along(product.a.levels, product.transpose_a ? -2 : -1));
  const Centred b = centred_weight(
      call, product.b, lines_along(product.b.levels, product.transpose_b ? -1 : -2), product.b_input);
  Tensor sums = call.temporary(exact_type(a, b, product.addend), std::move(shape));
  multiply_into(call,
                {.a = a.values,
                 .b = b.values,
                 .transpose_a = product.transpose_a,
                 .transpose_b = product.transpose_b,
                 .addend = product.addend ? converted(product.addend, sums.type()) : Tensor()},
                sums);
  return sums;
}

Tensor exact_convolution(const KernelCall& call, const Levels& input, const Levels& weights,
                         int weights_input, const Tensor& bias) {
  const Shape& filters = weights.levels.shape();
  const int64_t depth = element_count(std::span(filters).subspan(1));
  // For each tap of the kernel, a sum reads the channels of one group at one pixel.
  AxisSplit pixels = split_at(input.levels.shape(), 1);
  pixels.outer *= call.node().get<int64_t>("group", 1);
  pixels.size = filters[1];
  const Centred x = centred(call, input, {pixels, depth});
  const Centred w = centred_weight(call, weights, {{filters[0], depth, 1}, depth}, weights_input);
  const ElementType type = exact_type(x, w, bias);
  Tensor sums = call.temporary(type, call.output_shape(0));
  convolve_into(call, temporary_as(call, x.values, type), w.values, bias ? converted(bias, type) : bias,
                sums);
  return sums;
}

void store_sums(const KernelCall& call, const Tensor& sums, Tensor& result) {
  const Tensor view = sums.reshaped(result.shape());
  if (sums.type() == ElementType::float32)
    return map_elements<float>(call, {&view}, result, [](float sum) { return static_cast<int32_t>(sum); });
  map_elements<double>(call, {&view}, result,
                       [](double sum) { return static_cast<int32_t>(static_cast<int64_t>(sum)); });
}

Tensor joint_scale(const KernelCall& call, const Tensor& a, const Tensor& b) {
  Tensor scale =
      call.temporary(a.type(), *to_constants(broadcast_shapes(to_dims(a.shape()), to_dims(b.shape()))));
  apply_tuned(call, tuned::Binary::mul, a, b, scale);
  return scale;
}

Tensor scaled_sums(const KernelCall& call, Tensor sums, const Tensor& scale) {
  sums = temporary_as(call, sums, scale.type());
  return combined(call, tuned::Binary::mul, std::move(sums), scale);
}

void requantize(KernelCall& call, Tensor sums, Tensor scale, int result_scale) {
  scale = combined(call, tuned::Binary::div, std::move(scale), call.input(result_scale).reshaped({}));
  quantize_into(call, scaled_sums(call, std::move(sums), scale), Tensor::scalar(1.0F),
                call.input(result_scale + 1), call.output(0));
}

}  // namespace onnxhone
