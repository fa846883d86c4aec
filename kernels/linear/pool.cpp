// MaxPool, AveragePool and LpPool, over windows and over whole channels.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "ir/convert.h"
#include "kernels/linear/family.h"
#include "kernels/linear/window.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

using tuned::Pooling;
using tuned::WindowAxis;

void pool_shape(ShapeCall& call) {
  const Window window = read_window(call.node());
  const Dims input = call.type(0).shape.value_or(Dims(window.rank() + 2, Dim::unknown()));
  Dims sizes = output_sizes(window, spatial_part(input));
  const Dims shape = image_shape(input[0], input[1], std::move(sizes));
  call.set_shape(0, shape);
  call.set_shape(1, shape);
}

void global_pool_shape(ShapeCall& call) {
  const Dims& input = call.shape(0);
  Dims ones(spatial_part(input).size(), 1);
  call.set_shape(0, image_shape(input[0], input[1], std::move(ones)));
}

Dim pool_work(const ShapeCall& call) {
  // The search for the indices is not vectorized.
  const int64_t per_tap = call.node().has_output(1) ? 400 : 1;
  return product(call.output_shape(0)) * element_count(read_window(call.node()).kernel) * per_tap;
}

// The global pools are those without a kernel_shape.
WindowAxes axes_of(const KernelCall& call) {
  const Shape& shape = call.input(0).shape();
  if (call.node().attribute("kernel_shape")) return window_axes(read_window(call.node()), shape);
  const int64_t size = element_count(spatial_part(shape));
  return {{.input = size, .kernel = size}};
}

void pool_into(const KernelCall& call, Pooling pooling, const Tensor& input, Tensor& result) {
  dispatch(floats, input.type(), [&]<class T>() {
    call.build().loops<T>().products.pool(pooling, input.dim(0) * input.dim(1), axes_of(call),
                                          input.values<T>().data(), result.writable<T>().data(), call.team());
  });
}

void average_pool(KernelCall& call) {
  const Pooling pooling =
      call.node().flag("count_include_pad") ? Pooling::average_with_padding : Pooling::average;
  pool_into(call, pooling, call.input(0), call.output(0));
}

// (sum of |x|^p)^(1/p)
void lp_pool(KernelCall& call) {
  const double p = to_double(call.parameter("p"));
  require(p > 0, "p is ", p, ", but must be positive");
  const Tensor& input = call.input(0);
  Tensor powers = call.temporary(input.type(), input.shape());
  Tensor& result = call.output(0);
  dispatch(floats, input.type(), [&]<class T>() {
    std::ranges::transform(input.values<T>(), powers.writable<T>().begin(),
                           [&](T x) -> T { return p == 2 ? x * x : std::pow(std::abs(x), p); });
    pool_into(call, Pooling::sum, powers, result);
    for (T& sum : result.writable<T>()) sum = p == 2 ? std::sqrt(sum) : std::pow(sum, 1 / p);
  });
}

// An element of a channel: its offset in memory, and its number in the order that Indices uses.
struct Place {
  int64_t offset;
  int64_t number;
};

// The places in the window at one position, without those in the padding.
std::vector<Place> places_in_window(const WindowAxes& axes, const Ints& position, bool column_major) {
  std::vector<Place> places{{0, 0}};
  int64_t column_major_stride = 1;
  for (size_t i = 0; i < axes.size(); ++i) {
    std::vector<Place> nested;
    for (const Place& outer : places) {
      for (int64_t tap = 0; tap < axes[i].kernel; ++tap) {
        const int64_t source = axes[i].source(position[i], tap);
        if (source < 0 || source >= axes[i].input) continue;
        const int64_t offset = outer.offset * axes[i].input + source;
        nested.push_back({offset, column_major ? outer.number + source * column_major_stride : offset});
      }
    }
    places = std::move(nested);
    column_major_stride *= axes[i].input;
  }
  return places;
}

// Where each window first holds its maximum, counted through the whole input; -1 if it holds only padding.
template <class T>
void find_maxima(const KernelCall& call, const T* input, const T* maxima, Tensor& result) {
  const WindowAxes axes = axes_of(call);
  const bool column_major = call.node().flag("storage_order");
  const int64_t input_size = volume(axes, &WindowAxis::input);
  const int64_t output_size = volume(axes, &WindowAxis::output);
  const std::span<int64_t> indices = result.writable<int64_t>();
  Ints position(axes.size());
  for (int64_t first = 0; first < output_size; ++first, next_index(position, spatial_part(result.shape()))) {
    const std::vector<Place> places = places_in_window(axes, position, column_major);
    for (int64_t i = first, channel = 0; i < result.size(); i += output_size, channel += input_size) {
      const auto found = std::ranges::find_if(places, [&](const Place& place) {
        return input[channel + place.offset] == maxima[i] || std::isnan(input[channel + place.offset]);
      });
      indices[i] = found == places.end() ? -1 : channel + found->number;
    }
  }
}

// int8 and uint8 pass through float32, which holds them exactly.
void max_pool(KernelCall& call) {
  const bool of_floats = is_float(call.input(0).type());
  const Tensor input = of_floats ? call.input(0) : converted(call.input(0), ElementType::float32);
  Tensor& result = call.output(0);
  Tensor maxima = of_floats ? result : call.temporary(input.type(), result.shape());
  pool_into(call, Pooling::max, input, maxima);
  if (call.has_output(1)) {
    dispatch(floats, input.type(), [&]<class T>() {
      find_maxima(call, input.values<T>().data(), maxima.values<T>().data(), call.output(1));
    });
  }
  if (of_floats) return;
  dispatch(Types<int8_t, uint8_t>{}, result.type(), [&]<class T>() {
    std::ranges::transform(maxima.values<float>(), result.writable<T>().begin(),
                           [](float x) -> T { return std::max<float>(x, std::numeric_limits<T>::lowest()); });
  });
}

// The shape that MaxUnpool's indices count through.
Dims unpooled_shape(const Node& node, const Dims& input) {
  Dims sizes = transposed_output_sizes(read_window(node), spatial_part(input));
  return image_shape(input[0], input[1], std::move(sizes));
}

void max_unpool_shape(ShapeCall& call) {
  require(std::ranges::equal(call.shape(0), call.shape(1), std::not_fn(differ)), "the indices ",
          call.shape(1), " must have the shape of the input, ", call.shape(0));
  const Dims least = unpooled_shape(call.node(), call.shape(0));
  const Dims shape =
      call.has_input(2) ? call.elements(2).value_or(Dims(least.size(), Dim::unknown())) : least;
  require(std::ranges::equal(shape, least, std::not_fn(below)), "output_shape is ", shape,
          ", but must be at least ", least);
  call.set_shape(0, shape);
}

// A larger output_shape adds zeros at the end of each axis, as in ONNX's conformance data.
void max_unpool(KernelCall& call) {
  const Tensor& input = call.input(0);
  const Shape shape = *to_constants(unpooled_shape(call.node(), to_dims(input.shape())));
  const int64_t count = element_count(shape);
  const std::span<const int64_t> indices = call.input(1).values<int64_t>();
  Tensor& result = call.output(0);
  const Ints strides = strides_of(result.shape());
  dispatch(floats, input.type(), [&]<class T>() {
    const std::span<const T> values = input.values<T>();
    const std::span<T> targets = result.writable<T>();
    std::ranges::fill(targets, 0);
    for (size_t i = 0; i < indices.size(); ++i) {
      require(indices[i] >= 0 && indices[i] < count, "the index ", indices[i], " is outside the shape ",
              shape);
      int64_t target = 0;
      for (int64_t axis = input.rank() - 1, rest = indices[i]; axis >= 0; rest /= shape[axis--]) {
        target += rest % shape[axis] * strides[axis];
      }
      targets[target] = values[i];
    }
  });
}

}  // namespace

Operators pool_operators() {
  return {
      {.name = "MaxPool",
       .shape = pool_shape,
       .kernel = max_pool,
       .traits = Trait::any_rank,
       .multiply_adds = pool_work},
      {.name = "AveragePool",
       .shape = pool_shape,
       .kernel = average_pool,
       .traits = Trait::any_rank,
       .multiply_adds = pool_work},
      {.name = "LpPool",
       .shape = pool_shape,
       .kernel = lp_pool,
       .traits = Trait::any_rank,
       .multiply_adds = pool_work},
      {"GlobalMaxPool", global_pool_shape, max_pool},
      {"GlobalAveragePool", global_pool_shape, average_pool},
      {"GlobalLpPool", global_pool_shape, lp_pool},
      {"MaxUnpool", max_unpool_shape, max_unpool},
  };
}

}  // namespace onnxhone
