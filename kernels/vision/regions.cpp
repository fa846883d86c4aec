// RoiAlign and MaxRoiPool. Each cuts a region of an image into bins, and pools each bin to one value.
#include <algorithm>
#include <cmath>

#include "kernels/operands.h"
#include "kernels/tuned/team.h"
#include "kernels/vision/family.h"
#include "kernels/vision/stencils.h"

namespace onnxhone {
namespace {

Dims pooled_shape(const ShapeCall& call, int64_t entries_per_region, const Ints& bins) {
  const Dims& x = call.shape(0);
  const Dims& regions = call.shape(1);
  require(x.size() == 4, "the input must have rank 4, but has the shape ", x);
  require(regions.size() == 2 && !differ(regions[1], entries_per_region), "rois must have the shape [N,",
          entries_per_region, "], not ", regions);
  require(bins.size() == 2 && bins[0] > 0 && bins[1] > 0,
          "the result needs a positive height and width, not ", bins);
  return {regions[0], x[1], bins[0], bins[1]};
}

template <class T>
T larger(T a, T b) {
  return a >= b || std::isnan(a) ? a : b;
}

// Pools one region of image `image`. Each bin is pool(channel, its row, its column).
template <class T, class Bin, class Pool>
void pool_region(const Tensor& x, int64_t image, const std::vector<Bin>& rows,
                 const std::vector<Bin>& columns, T* out, const Pool& pool) {
  const int64_t channels = x.dim(1);
  const int64_t channel_size = x.dim(2) * x.dim(3);
  for (int64_t c = image * channels; c < (image + 1) * channels; ++c) {
    const T* const channel = x.values<T>().data() + c * channel_size;
    for (const Bin& row : rows) {
      for (const Bin& column : columns) *out++ = pool(channel, row, column);
    }
  }
}

// Calls body(region, its part of the result), in parallel.
template <class T, class Body>
void for_each_region(const KernelCall& call, Tensor& y, const Body& body) {
  const int64_t part = y.size() / y.dim(0);
  call.team().parallel_for(y.dim(0), 32 * part, [&](int64_t begin, int64_t end) {
    for (int64_t region = begin; region < end; ++region) body(region, y.writable<T>().data() + region * part);
  });
}

template <class Index>
int64_t checked_image(Index index, const Tensor& x) {
  require(index >= 0 && index < x.dim(0), "the batch index ", index, " is out of range for ", x);
  return static_cast<int64_t>(index);
}

struct Alignment {
  enum class Mode { average, max };
  enum class Origin { output_half_pixel, half_pixel };

  Mode mode;
  Origin origin;
  float scale;
  // Per bin and axis. 0 takes about one per element.
  int64_t samples;
};

Alignment alignment_of(const Node& node) {
  const int64_t samples = node.get<int64_t>("sampling_ratio");
  require(samples >= 0, "sampling_ratio is ", samples, ", but must not be negative");
  // Opset 10 lacks the second attribute, and does not shift.
  return {choice_of<Alignment::Mode>(node, "mode", {"avg", "max"}),
          choice_of<Alignment::Origin>(node, "coordinate_transformation_mode",
                                       {"output_half_pixel", "half_pixel"}),
          node.get<float>("spatial_scale"), samples};
}

void roi_align_shape(ShapeCall& call) {
  const Node& node = call.node();
  alignment_of(node);
  Dims shape = pooled_shape(call, 4, {node.get<int64_t>("output_height"), node.get<int64_t>("output_width")});
  const Dims& images = call.shape(2);
  require(images.size() == 1, "batch_indices must be a list, but has the shape ", images);
  shape[0] =
      unify(shape[0], images[0], "there are ", shape[0], " regions, but ", images[0], " batch indices");
  call.set_shape(0, std::move(shape));
}

// The samples of a bin along one axis. Those more than an element outside the image count, but are 0.
template <class T>
struct SampledBin {
  int64_t count;
  std::vector<std::array<Tap<T>, 2>> inside;
};

template <class T>
std::vector<SampledBin<T>> sampled_bins(const Alignment& how, T from, T to, int64_t bin_count, int64_t size) {
  const bool shifted = how.origin == Alignment::Origin::half_pixel;
  const T shift = shifted ? 0.5 : 0;
  const T start = from * how.scale - shift;
  const T extent = to * how.scale - shift - start;
  require(std::isfinite(extent), "the region from ", from, " to ", to, " is not finite");
  const T bin_size = (shifted ? extent : std::max<T>(extent, 1)) / bin_count;
  const T samples = how.samples > 0 ? how.samples : std::max<T>(std::ceil(bin_size), 0);
  if (samples * bin_count > 0x1p24)
    unsupported("the region from ", from, " to ", to, " has too many samples");

  std::vector<SampledBin<T>> bins(bin_count, {static_cast<int64_t>(samples)});
  for (int64_t bin = 0; bin < bin_count; ++bin) {
    for (int64_t i = 0; i < bins[bin].count && size > 0; ++i) {
      const T place = start + bin * bin_size + (i + T{0.5}) * bin_size / samples;
      if (!(place >= -1 && place <= size)) continue;
      const int64_t low = std::min(static_cast<int64_t>(std::max<T>(place, 0)), size - 1);
      const int64_t high = std::min(low + 1, size - 1);
      const T fraction = std::clamp<T>(place, low, high) - low;
      bins[bin].inside.push_back({{{low, 1 - fraction}, {high, fraction}}});
    }
  }
  return bins;
}

// Folds the four weighted neighbours of each sample into `value`.
template <class T, class Combine>
T fold_samples(const T* channel, int64_t width, const SampledBin<T>& row, const SampledBin<T>& column,
               T value, const Combine& combine) {
  for (const auto& [top, bottom] : row.inside) {
    for (const auto& [left, right] : column.inside) {
      const auto term = [&](const Tap<T>& y, const Tap<T>& x) {
        return y.weight * x.weight * channel[y.position * width + x.position];
      };
      value = combine(value, combine(combine(term(top, left), term(top, right)),
                                     combine(term(bottom, left), term(bottom, right))));
    }
  }
  return value;
}

template <class T>
void align_regions(const KernelCall& call, Tensor& y) {
  const Alignment how = alignment_of(call.node());
  const Tensor& x = call.input(0);
  const int64_t width = x.dim(3);
  const auto pool = [&](const T* channel, const SampledBin<T>& row, const SampledBin<T>& column) -> T {
    const int64_t count = row.count * column.count;
    if (count == 0) return 0;
    if (how.mode == Alignment::Mode::average)
      return fold_samples<T>(channel, width, row, column, 0, std::plus()) / count;
    // ONNX's test data takes the largest weighted neighbour, not the largest interpolated sample.
    const bool all_inside = std::ssize(row.inside) * std::ssize(column.inside) == count;
    return fold_samples<T>(channel, width, row, column, all_inside ? -INFINITY : 0, larger<T>);
  };
  for_each_region<T>(call, y, [&](int64_t region, T* out) {
    const std::span<const T> box = call.input(1).values<T>().subspan(4 * region, 4);
    pool_region(x, checked_image(call.input(2).values<int64_t>()[region], x),
                sampled_bins(how, box[1], box[3], y.dim(2), x.dim(2)),
                sampled_bins(how, box[0], box[2], y.dim(3), width), out, pool);
  });
}

void roi_align(KernelCall& call) {
  Tensor& y = call.output(0);
  dispatch(floats, y.type(), [&]<class T>() { align_regions<T>(call, y); });
}

// Where the regions decide the number of samples, this counts one per bin.
Dim roi_align_work(const ShapeCall& call) {
  const int64_t samples = std::max<int64_t>(alignment_of(call.node()).samples, 1);
  return product(call.output_shape(0)) * samples * samples * 4;
}

void max_roi_pool_shape(ShapeCall& call) {
  call.set_shape(0, pooled_shape(call, 5, call.node().get<Ints>("pooled_shape")));
}

struct Interval {
  int64_t begin, end;
};

// The region includes both `from` and `to`. As in Caffe, the edges of the bins are rounded from float32,
// whatever the type of the data: exact ones would now and then differ by an element.
std::vector<Interval> whole_bins(double from, double to, int64_t bin_count, int64_t size) {
  require(std::abs(from) <= INT32_MAX && std::abs(to) <= INT32_MAX, "the region from ", from, " to ", to,
          " is out of range");
  const double start = std::round(from);
  const float bin_size = static_cast<float>(std::max(std::round(to) - start + 1, 1.0)) / bin_count;
  const auto clipped = [&](float edge) {
    return static_cast<int64_t>(std::clamp<double>(start + edge, 0, size));
  };
  std::vector<Interval> bins;
  for (int64_t bin = 0; bin < bin_count; ++bin)
    bins.push_back({clipped(std::floor(bin * bin_size)), clipped(std::ceil((bin + 1) * bin_size))});
  return bins;
}

template <class T>
void max_pool_regions(const KernelCall& call, Tensor& y) {
  const T scale = call.node().get<float>("spatial_scale");
  const Tensor& x = call.input(0);
  const int64_t width = x.dim(3);
  const auto pool = [&](const T* channel, const Interval& row, const Interval& column) {
    T value = row.begin < row.end && column.begin < column.end ? -INFINITY : 0;
    for (int64_t i = row.begin; i < row.end; ++i) {
      for (int64_t j = column.begin; j < column.end; ++j) value = larger(value, channel[i * width + j]);
    }
    return value;
  };
  for_each_region<T>(call, y, [&](int64_t region, T* out) {
    const std::span<const T> box = call.input(1).values<T>().subspan(5 * region, 5);
    pool_region(x, checked_image(std::trunc(box[0]), x),
                whole_bins(box[2] * scale, box[4] * scale, y.dim(2), x.dim(2)),
                whole_bins(box[1] * scale, box[3] * scale, y.dim(3), width), out, pool);
  });
}

void max_roi_pool(KernelCall& call) {
  Tensor& y = call.output(0);
  dispatch(floats, y.type(), [&]<class T>() { max_pool_regions<T>(call, y); });
}

}  // namespace

Operators region_operators() {
  return {
      {"MaxRoiPool", max_roi_pool_shape, max_roi_pool},
      {.name = "RoiAlign", .shape = roi_align_shape, .kernel = roi_align, .multiply_adds = roi_align_work},
  };
}

}  // namespace onnxhone
