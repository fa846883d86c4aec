#include "kernels/network/resample.h"

#include <array>
#include <cmath>
#include <limits>

#include "ir/convert.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

// Calls `body.operator()<E>()` with a type that copies an element of `type`.
template <class Body>
void dispatch_by_size(ElementType type, const Body& body) {
  if (type == ElementType::string) return body.template operator()<std::string>();
  switch (byte_size(type)) {
    case 1: return body.template operator()<std::array<std::byte, 1>>();
    case 2: return body.template operator()<std::array<std::byte, 2>>();
    case 4: return body.template operator()<std::array<std::byte, 4>>();
    case 8: return body.template operator()<std::array<std::byte, 8>>();
    default: return body.template operator()<std::array<std::byte, 16>>();
  }
}

// One pass sees its input as [outer, input_size, inner]. Along the last axis, `line(input, output)` makes a
// whole line. Otherwise `row(input, index, output, inner)` makes the row at one index from a whole slab.
template <class E, class Line, class Row>
Tensor pass(const KernelCall& call, const Tensor& x, const ResizedAxis& axis, const Line& line,
            const Row& row) {
  Shape shape = x.shape();
  shape[axis.axis] = axis.output_size;
  Tensor y = call.temporary(x.type(), std::move(shape));
  const E* const from = reinterpret_cast<const E*>(x.bytes().data());
  E* const to = reinterpret_cast<E*>(y.writable_bytes().data());
  const AxisSplit split = split_at(y.shape(), axis.axis);
  call.team().parallel_for(split.outer * (split.inner == 1 ? 1 : split.size),
                           (split.inner == 1 ? split.size : split.inner) * sizeof(E),
                           [&](int64_t begin, int64_t end) {
                             for (int64_t i = begin; i < end; ++i) {
                               if (split.inner == 1) {
                                 line(from + i * axis.input_size, to + i * split.size);
                               } else {
                                 row(from + i / split.size * axis.input_size * split.inner, i % split.size,
                                     to + i * split.inner, split.inner);
                               }
                             }
                           });
  return y;
}

template <class E>
Tensor pick(const KernelCall& call, const Tensor& x, const ResizedAxis& axis,
            std::span<const int64_t> sources) {
  const auto line = [sources](const E* from, E* to) {
    for (const int64_t source : sources) *to++ = from[source];
  };
  const auto row = [sources](const E* from, int64_t index, E* to, int64_t inner) {
    std::copy_n(from + sources[index] * inner, inner, to);
  };
  return pass<E>(call, x, axis, line, row);
}

// The number of taps is even. It is fixed at compile time for the common filters, and else 0 here.
template <class T, int fixed_count>
void blend_line(const Taps<T>& taps, const T* from, T* to) {
  const int64_t count = fixed_count > 0 ? fixed_count : taps.count;
  const T* weight = taps.weights.data();
  const int64_t* index = taps.indices.data();
  for (const T* const end = weight + taps.weights.size(); weight < end; weight += count, index += count) {
    T sum = weight[0] * from[index[0]] + weight[1] * from[index[1]];
    for (int64_t j = 2; j < count; j += 2)
      sum += weight[j] * from[index[j]] + weight[j + 1] * from[index[j + 1]];
    *to++ = sum;
  }
}

template <class T>
void blend_row(const Taps<T>& taps, const T* from, int64_t index, T* to, int64_t inner) {
  const int64_t first = index * taps.count;
  for (int64_t j = first; j < first + taps.count; j += 2) {
    const T* const a = from + taps.indices[j] * inner;
    const T* const b = from + taps.indices[j + 1] * inner;
    const T weight_a = taps.weights[j];
    const T weight_b = taps.weights[j + 1];
    if (j == first) {
#pragma omp simd
      for (int64_t k = 0; k < inner; ++k) to[k] = weight_a * a[k] + weight_b * b[k];
    } else {
#pragma omp simd
      for (int64_t k = 0; k < inner; ++k) to[k] += weight_a * a[k] + weight_b * b[k];
    }
  }
}

template <class T>
Tensor blend(const KernelCall& call, const Tensor& x, const ResizedAxis& axis, const Taps<T>& taps) {
  const auto line = taps.count == 2   ? blend_line<T, 2>
                    : taps.count == 4 ? blend_line<T, 4>
                                      : blend_line<T, 0>;
  return pass<T>(
      call, x, axis, [&](const T* from, T* to) { line(taps, from, to); },
      [&](const T* from, int64_t index, T* to, int64_t inner) { blend_row(taps, from, index, to, inner); });
}

// float64 values as `type`, rounded and saturated if that is an integer or bool.
Tensor narrowed(const Tensor& values, ElementType type) {
  if (is_float(type)) return converted(values, type);
  Tensor result(type, values.shape());
  dispatch(integers | booleans, type, [&]<class T>() {
    std::ranges::transform(values.values<double>(), result.writable<T>().begin(), [](double value) {
      using Limits = std::numeric_limits<T>;
      if (value >= static_cast<double>(Limits::max())) return Limits::max();
      return value > static_cast<double>(Limits::min()) ? static_cast<T>(std::rint(value)) : Limits::min();
    });
  });
  return result;
}

// The type of a complex number's two parts. Nothing for other types.
std::optional<ElementType> part_type(ElementType type) {
  if (type == ElementType::complex64) return ElementType::float32;
  return type == ElementType::complex128 ? std::optional(ElementType::float64) : std::nullopt;
}

Tensor view_as(const Tensor& tensor, ElementType type, Shape shape) {
  return {type, std::move(shape), tensor.bytes().data(), tensor.owner()};
}

Tensor interpolate_floats(const KernelCall& call, const Sampling& sampling, std::span<const ResizedAxis> axes,
                          Tensor x) {
  dispatch(floats, x.type(), [&]<class T>() {
    for (const ResizedAxis& axis : axes) x = blend(call, x, axis, sampling.taps<T>(axis));
  });
  return x;
}

Tensor interpolate(const KernelCall& call, const Sampling& sampling, std::span<const ResizedAxis> axes,
                   const Tensor& x) {
  require(x.type() != ElementType::string, "strings cannot be interpolated");
  if (is_float(x.type())) return interpolate_floats(call, sampling, axes, x);
  const std::optional<ElementType> part = part_type(x.type());
  if (!part)
    return narrowed(interpolate_floats(call, sampling, axes, converted(x, ElementType::float64)), x.type());
  Shape shape = x.shape();
  shape.push_back(2);
  const Tensor parts = interpolate_floats(call, sampling, axes, view_as(x, *part, shape));
  return view_as(parts, x.type(), Shape(parts.shape().begin(), parts.shape().end() - 1));
}

Tensor extrapolation_value(const Node& node, ElementType type) {
  if (type == ElementType::string) return Tensor::scalar(std::string());
  const double value = node.get<float>("extrapolation_value");
  const std::optional<ElementType> part = part_type(type);
  return part ? view_as(converted(Tensor::list<double>({value, 0}), *part), type, {})
              : narrowed(Tensor::scalar(value), type);
}

void extrapolate(const Node& node, int64_t axis, const Ints& indices, Tensor& y) {
  if (indices.empty()) return;
  const Tensor value = extrapolation_value(node, y.type());
  const AxisSplit split = split_at(y.shape(), axis);
  dispatch_by_size(y.type(), [&]<class E>() {
    E* const to = reinterpret_cast<E*>(y.writable_bytes().data());
    for (int64_t slab = 0; slab < split.outer; ++slab) {
      for (const int64_t index : indices) {
        std::fill_n(to + (slab * split.size + index) * split.inner, split.inner,
                    *reinterpret_cast<const E*>(value.bytes().data()));
      }
    }
  });
}

// Shrinking comes before growing, and the last axis, which does not vectorize, where the data is least.
int64_t turn_of(const ResizedAxis& axis) {
  return axis.output_size < axis.input_size ? std::numeric_limits<int32_t>::min() + axis.axis : -axis.axis;
}

}  // namespace

Tensor resample(const KernelCall& call, const Sampling& sampling, std::vector<ResizedAxis> axes, Tensor x) {
  std::erase_if(axes,
                [](const ResizedAxis& axis) { return axis.scale == 1 && axis.start == 0 && axis.end == 1; });
  if (axes.empty()) return x;
  std::ranges::sort(axes, {}, turn_of);
  if (sampling.interpolates()) {
    x = interpolate(call, sampling, axes, x);
  } else {
    dispatch_by_size(x.type(), [&]<class E>() {
      for (const ResizedAxis& axis : axes) x = pick<E>(call, x, axis, sampling.nearest(axis));
    });
  }
  for (const ResizedAxis& axis : axes) extrapolate(call.node(), axis.axis, sampling.outside(axis), x);
  return x;
}

}  // namespace onnxhone
