// DeformConv. What the displaced windows see is written out as the columns of a matrix, a band of them at a
// time, and the weights multiply it.
#include <algorithm>

#include "kernels/linear/convolution.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/linear/window.h"
#include "kernels/tuned/build.h"
#include "kernels/vision/family.h"
#include "kernels/vision/interpolation.h"

namespace onnxhone {
namespace {

constexpr int offset_input = 2, bias_input = 3, mask_input = 4;

// The offsets and the mask are shaped like the result, but for their channels.
void unify_with_field(Dims& result, const Dims& field, const Dim& channels, std::string_view name) {
  Dims expected = result;
  expected[1] = channels;
  require(field.size() == expected.size(), name, " must have the shape ", expected, ", not ", field);
  for (size_t axis = 0; axis < field.size(); ++axis) {
    const Dim size =
        unify(expected[axis], field[axis], name, " must have the shape ", expected, ", not ", field);
    if (axis != 1) result[axis] = size;
  }
}

void deform_conv_shape(ShapeCall& call) {
  const Dims& x = call.shape(0);
  const Dims& weights = call.shape(1);
  Dims shape = convolution_shape(call.node(), x, weights,
                                 call.has_input(bias_input) ? &call.shape(bias_input) : nullptr);
  const int64_t groups = call.node().get<int64_t>("offset_group");
  require(groups >= 1 && x[1].constant().value_or(0) % groups == 0, "the ", x[1],
          " channels cannot be split into ", groups, " offset groups");
  const Dim taps = product(spatial_part(weights)) * groups;
  unify_with_field(shape, call.shape(offset_input), taps * (call.rank(0) - 2), "the offsets");
  if (call.has_input(mask_input)) unify_with_field(shape, call.shape(mask_input), taps, "the mask");
  call.set_shape(0, std::move(shape));
}

// Consecutive positions in one image of the result.
struct Band {
  int64_t image, first, count;
};

Ints index_at(int64_t position, std::span<const int64_t> shape) {
  Ints index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return index;
}

template <class T>
class DeformedWindows {
 public:
  DeformedWindows(const KernelCall& call, const Tensor& result)
      : call_(call),
        input_shape_(spatial_part(call.input(0).shape())),
        kernel_shape_(spatial_part(call.input(1).shape())),
        output_shape_(spatial_part(result.shape())),
        axes_(window_axes(read_window(call.node(), kernel_shape_), call.input(0).shape())),
        groups_(call.node().get<int64_t>("offset_group")),
        taps_(element_count(kernel_shape_)) {}

  // `columns` is [channels, taps, band.count].
  void write(const Band& band, T* columns) const {
    const int64_t cost = band.count * (16 * call_.input(0).dim(1) / groups_ + 64);
    call_.team().parallel_for(groups_ * taps_, cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) write_tap(band, i / taps_, i % taps_, columns);
    });
  }

 private:
  void write_tap(const Band& band, int64_t group, int64_t tap, T* columns) const {
    const int64_t all_channels = call_.input(0).dim(1);
    const int64_t channels = all_channels / groups_;
    const int64_t channel_size = element_count(input_shape_);
    const int64_t points = element_count(output_shape_);
    const int64_t field = (band.image * groups_ + group) * taps_ + tap;
    const T* const image = values(0) + band.image * all_channels * channel_size;
    const T* const offsets = values(offset_input) + field * std::ssize(axes_) * points + band.first;
    const T* const mask =
        call_.has_input(mask_input) ? values(mask_input) + field * points + band.first : nullptr;

    const Ints tap_index = index_at(tap, kernel_shape_);
    Ints index = index_at(band.first, output_shape_);
    Stencils<T> stencils;
    for (int64_t first = 0; first < band.count; first += stencils.size()) {
      stencils.clear();
      for (int64_t i = first; i < band.count && !stencils.is_full(); ++i, next_index(index, output_shape_)) {
        stencils.add(input_shape_, mask ? mask[i] : 1, [&](int64_t axis) {
          const T coordinate = axes_[axis].source(index[axis], tap_index[axis]) + offsets[axis * points + i];
          return Interpolation{}.taps(coordinate, input_shape_[axis]);
        });
      }
      for (int64_t c = group * channels; c < (group + 1) * channels; ++c)
        stencils.apply(image + c * channel_size, columns + (c * taps_ + tap) * band.count + first);
    }
  }

  const T* values(int input) const { return call_.input(input).values<T>().data(); }

  const KernelCall& call_;
  std::span<const int64_t> input_shape_, kernel_shape_, output_shape_;
  WindowAxes axes_;
  int64_t groups_;
  int64_t taps_;
};

template <class T>
void convolve_deformed(const KernelCall& call, Tensor& result) {
  const Tensor& weights = call.input(1);
  const int64_t groups = call.node().get<int64_t>("group");
  const int64_t rows = weights.dim(0) / groups;
  const int64_t depth = weights.size() / weights.dim(0);
  const int64_t points = element_count(spatial_part(result.shape()));
  const T* const bias = call.has_input(bias_input) ? call.input(bias_input).values<T>().data() : nullptr;

  constexpr int64_t widest_band = 512;
  Tensor buffer = call.temporary(result.type(), {groups, depth, std::min(points, widest_band)});
  T* const columns = buffer.writable<T>().data();
  const DeformedWindows<T> windows(call, result);
  for (int64_t image = 0; image < result.dim(0); ++image) {
    for (int64_t first = 0; first < points; first += widest_band) {
      const int64_t count = std::min(points - first, widest_band);
      windows.write({image, first, count}, columns);
      for (int64_t group = 0; group < groups; ++group) {
        const tuned::Product<T> product{
            .rows = rows,
            .columns = count,
            .depth = depth,
            .a = {stored_elements<T>(weights) + group * rows * depth, depth},
            .b = {columns + group * depth * count, count},
            .c = result.writable<T>().data() + (image * groups + group) * rows * points + first,
            .c_row_stride = points,
            .epilogue = {.row_bias = bias ? bias + group * rows : nullptr}};
        call.build().loops<T>().products.multiply(product, call.team());
      }
    }
  }
}

void deform_conv(KernelCall& call) {
  Tensor& result = call.output(0);
  dispatch(floats, result.type(), [&]<class T>() { convolve_deformed<T>(call, result); });
}

Dim deform_conv_work(const ShapeCall& call) {
  return product(call.output_shape(0)) * product(std::span(call.shape(1)).subspan(1));
}

}  // namespace

Operators deform_conv_operators() {
  return {{.name = "DeformConv",
           .shape = deform_conv_shape,
           .kernel = deform_conv,
           .traits = Trait::reads_stored_weight,
           .multiply_adds = deform_conv_work}};
}

}  // namespace onnxhone
