#include <cmath>
#include <numeric>

#include "ir/convert.h"
#include "kernels/linear/window.h"
#include "kernels/movement/copy.h"
#include "kernels/operands.h"
#include "kernels/tuned/team.h"
#include "kernels/vision/family.h"
#include "kernels/vision/interpolation.h"

namespace onnxhone {
namespace {

using Mode = Interpolation::Mode;
using Padding = Interpolation::Padding;

Interpolation interpolation_of(const Node& node) {
  return {node.opset() < 20 ? choice_of<Mode>(node, "mode", {"bilinear", "nearest", "bicubic"})
                            : choice_of<Mode>(node, "mode", {"linear", "nearest", "cubic"}),
          choice_of<Padding>(node, "padding_mode", {"zeros", "border", "reflection"}),
          node.flag("align_corners")};
}

void grid_sample_shape(ShapeCall& call) {
  const Mode mode = interpolation_of(call.node()).mode;
  require(mode == Mode::nearest || call.element_type(0) != ElementType::string,
          "strings can only be sampled in the mode \"nearest\"");
  const Dims& x = call.shape(0);
  const Dims& grid = call.shape(1);
  require(x.size() >= 3, "the input must have a batch, channels and a spatial axis, but has the shape ", x);
  require(grid.size() == x.size(), "the input ", x, " and the grid ", grid, " differ in rank");
  unify(grid.back(), call.rank(0) - 2, "the grid ", grid, " must end in one coordinate per spatial axis");
  const Dim batch = unify(x[0], grid[0], "the input ", x, " and the grid ", grid, " differ in their batch");
  call.set_shape(0, image_shape(batch, x[1], Dims(grid.begin() + 1, grid.end() - 1)));
}

// From the grid's range of -1 to 1 to that of an axis.
template <class T>
T coordinate_of(T normalized, int64_t size, bool align_corners) {
  return align_corners ? (normalized + 1) / 2 * (size - 1) : ((normalized + 1) * size - 1) / 2;
}

template <class T>
void sample(const KernelCall& call, const Interpolation& how, const Tensor& x, const Tensor& grid,
            Tensor& y) {
  const std::span<const int64_t> shape = spatial_part(x.shape());
  const int64_t rank = std::ssize(shape);
  const int64_t channels = x.dim(1);
  const int64_t channel_size = element_count(shape);
  const int64_t points = element_count(spatial_part(y.shape()));
  const T* const input = x.values<T>().data();
  const T* const coordinates = grid.values<T>().data();
  T* const output = y.writable<T>().data();
  call.team().parallel_for(x.dim(0) * points, 16 * channels + 64, [&](int64_t begin, int64_t end) {
    Stencils<T> stencils;
    for (int64_t first = begin; first < end; first += stencils.size()) {
      const int64_t image = first / points;
      stencils.clear();
      for (int64_t i = first; i < std::min(end, (image + 1) * points) && !stencils.is_full(); ++i) {
        stencils.add(shape, 1, [&](int64_t axis) {
          // The grid lists the innermost axis first.
          const T normalized = coordinates[(i + 1) * rank - 1 - axis];
          return how.taps(coordinate_of(normalized, shape[axis], how.align_corners), shape[axis]);
        });
      }
      for (int64_t c = image * channels; c < (image + 1) * channels; ++c)
        stencils.apply(input + c * channel_size, output + c * points + first % points);
    }
  });
}

Tensor sampled_in_float64(const KernelCall& call, const Interpolation& how, const Tensor& x) {
  Tensor y = call.temporary(ElementType::float64, call.output_shape(0));
  sample<double>(call, how, converted(x, y.type()), converted(call.input(1), y.type()), y);
  return y;
}

// Samples the numbers of the elements, counted from 1, and looks them up. That is exact for any type.
Tensor nearest_elements(const KernelCall& call, const Interpolation& how, const Tensor& x) {
  Tensor places = call.temporary(ElementType::float64, x.shape());
  std::iota(places.writable<double>().begin(), places.writable<double>().end(), 1.0);
  Ints positions;
  for (const double place : to_doubles(sampled_in_float64(call, how, places)))
    positions.push_back(std::isnan(place) ? 0 : static_cast<int64_t>(place));
  const std::array parts{Tensor::zeros(x.type(), {1}), x.reshaped({x.size()})};
  return gathered(call, concatenated(call, parts, 0), 0, positions).reshaped(call.output_shape(0));
}

void grid_sample(KernelCall& call) {
  const Interpolation how = interpolation_of(call.node());
  const Tensor& x = call.input(0);
  const Tensor& grid = call.input(1);
  require(x.size() > 0 || how.padding == Padding::zeros, "the input ", x, " has no elements to pad with");
  if (x.type() == grid.type()) {
    dispatch(floats, x.type(), [&]<class T>() { sample<T>(call, how, x, grid, call.output(0)); });
  } else if (how.mode == Mode::nearest) {
    call.set_output(0, nearest_elements(call, how, x));
  } else {
    convert_into(sampled_in_float64(call, how, x), call.output(0));
  }
}

Dim grid_sample_work(const ShapeCall& call) {
  const Mode mode = interpolation_of(call.node()).mode;
  const int64_t taps = mode == Mode::cubic ? 4 : mode == Mode::linear ? 2 : 1;
  Dim work = product(call.output_shape(0));
  for (const Dim& size : spatial_part(call.shape(0)))
    work = work * std::min(taps, size.constant().value_or(taps));
  return work;
}

}  // namespace

Operators grid_sample_operators() {
  return {{.name = "GridSample",
           .shape = grid_sample_shape,
           .kernel = grid_sample,
           .multiply_adds = grid_sample_work}};
}

}  // namespace onnxhone
