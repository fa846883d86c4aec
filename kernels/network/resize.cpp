// Resize and Upsample: their parameters, and the sizes that follow. Sizes are worked out in float32, the type
// of the scales, even where those arrive widened.
#include <cmath>

#include "ir/convert.h"
#include "kernels/network/family.h"
#include "kernels/network/resample.h"
#include "kernels/operands.h"

namespace onnxhone {
namespace {

enum class AspectPolicy { stretch, not_larger, not_smaller };

AspectPolicy policy_of(const Node& node) {
  return choice_of<AspectPolicy>(node, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
}

Ints axes_of(const Node& node, int64_t rank) {
  const Ints* axes = node.find<Ints>("axes");
  return axes && !axes->empty() ? resolve_axes(*axes, rank) : count_up(rank);
}

// `given` is the parameter "scales", which Upsample lacks before opset 7.
std::vector<double> scales_of(const Node& node, const Tensor& given) {
  return given ? to_doubles(given)
               : std::vector<double>{1, 1, node.get<float>("height_scale"), node.get<float>("width_scale")};
}

int64_t to_size(float size) {
  require(size < 0x1p62F, "the size ", size, " is too large");
  return static_cast<int64_t>(size);
}

// floor(size * scale). For a scale with a short binary fraction that is an exact expression; for any other,
// the rounding of the product decides.
Dim scaled_size(const Dim& size, float scale) {
  for (int64_t denominator = 1; denominator <= 64; denominator *= 2) {
    const float numerator = scale * static_cast<float>(denominator);
    if (numerator == std::floor(numerator)) return floor_div(size * to_size(numerator), Dim(denominator));
  }
  return size.is_constant() ? to_size(static_cast<float>(*size.constant()) * scale) : Dim::unknown();
}

// The one scale of all axes that keeps the aspect ratio. Empty axes have no say in it.
double common_scale(AspectPolicy policy, const Ints& from, const Ints& to) {
  std::vector<double> scales;
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] > 0) scales.push_back(static_cast<double>(to[i]) / static_cast<double>(from[i]));
  }
  if (scales.empty()) return 1;
  return policy == AspectPolicy::not_larger ? std::ranges::min(scales) : std::ranges::max(scales);
}

template <class Size>
std::vector<Size> sizes_at(const std::vector<Size>& shape, const Ints& axes) {
  std::vector<Size> sizes;
  for (const int64_t axis : axes) sizes.push_back(shape[axis]);
  return sizes;
}

std::optional<Dims> sizes_from_scales(const ShapeCall& call, const Dims& from) {
  const Tensor given = call.constant("scales");
  if (!given && call.has("scales")) return std::nullopt;
  const std::vector<double> scales = scales_of(call.node(), given);
  require(scales.size() == from.size(), "there are ", scales.size(), " scales for ", from.size(), " axes");
  Dims sizes;
  for (size_t i = 0; i < from.size(); ++i) {
    require(scales[i] > 0, "the scales must be positive, not ", scales);
    require(scales[i] >= 1 || call.node().op_type() != "Upsample", "the scales must be 1 or more, not ",
            scales);
    sizes.push_back(scaled_size(from[i], static_cast<float>(scales[i])));
  }
  return sizes;
}

std::optional<Dims> sizes_from_request(const ShapeCall& call, const Dims& from) {
  std::optional<Dims> sizes = call.elements("sizes");
  if (!sizes) return std::nullopt;
  require(sizes->size() == from.size(), "there are ", sizes->size(), " sizes for ", from.size(), " axes");
  for (const Dim& size : *sizes) require(!below(size, 0), "the sizes must not be negative, but are ", *sizes);
  const AspectPolicy policy = policy_of(call.node());
  if (policy == AspectPolicy::stretch) return sizes;

  const std::optional<Ints> known_from = to_constants(from);
  const std::optional<Ints> known_to = to_constants(*sizes);
  if (!known_from || !known_to) return std::nullopt;
  const auto scale = static_cast<float>(common_scale(policy, *known_from, *known_to));
  std::ranges::transform(*known_from, sizes->begin(),
                         [&](int64_t size) { return to_size(std::round(scale * static_cast<float>(size))); });
  return sizes;
}

constexpr int roi_input = 1, scales_input = 2, sizes_input = 3;

// An empty list stands for one that is left out, since opsets 11 and 12 require the input "scales".
std::optional<Dims> resized_sizes(const ShapeCall& call, const Dims& from) {
  if (call.opset() < 11) return sizes_from_scales(call, from);
  const auto length = [&](int input) { return call.has_input(input) ? product(call.shape(input)) : 0; };
  const Dim scales = length(scales_input);
  const Dim sizes = length(sizes_input);
  if (from.empty()) return from;
  require(scales != 0 || sizes != 0, "it needs either scales or sizes");
  require(!differ(scales, 0) || !differ(sizes, 0), "it takes either scales or sizes, not both");
  if (sizes == 0 || differ(scales, 0)) return sizes_from_scales(call, from);
  return sizes_from_request(call, from);
}

void resize_shape(ShapeCall& call) {
  Dims shape = call.shape(0);
  const Ints axes = axes_of(call.node(), std::ssize(shape));
  if (Sampling(call.node()).crops()) {
    require(call.has_input(roi_input) && !differ(product(call.shape(roi_input)), 2 * std::ssize(axes)),
            "tf_crop_and_resize needs a roi of ", 2 * axes.size(), " numbers");
  }
  const std::optional<Dims> sizes = resized_sizes(call, sizes_at(shape, axes));
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes ? (*sizes)[i] : Dim::unknown();
  call.set_shape(0, std::move(shape));
}

std::vector<ResizedAxis> resized_axes(const KernelCall& call, bool crops) {
  const Ints axes = axes_of(call.node(), call.input(0).rank());
  const Ints from = sizes_at(call.input(0).shape(), axes);
  const Ints to = sizes_at(call.output_shape(0), axes);
  const Ints request = call.ints("sizes").value_or(Ints{});
  const AspectPolicy policy = policy_of(call.node());
  const std::vector<double> scales = request.empty() && !axes.empty()
                                         ? scales_of(call.node(), call.parameter("scales"))
                                         : std::vector<double>{};
  const std::vector<double> roi = crops ? to_doubles(call.input(roi_input)) : std::vector<double>{};

  std::vector<ResizedAxis> resized;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto extent = static_cast<double>(to[i]);
    ResizedAxis axis{axes[i], from[i], to[i], extent / static_cast<double>(from[i]), extent};
    if (request.empty()) {
      axis.scale = scales[i];
      axis.output_extent = static_cast<float>(scales[i]) * static_cast<float>(from[i]);
    } else if (policy != AspectPolicy::stretch) {
      axis.scale = common_scale(policy, from, request);
    }
    if (crops) {
      axis.start = roi[i];
      axis.end = roi[axes.size() + i];
    }
    resized.push_back(axis);
  }
  return resized;
}

void resize_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  require(x.size() > 0, "cannot resize the empty ", x, " to ", call.output_shape(0));
  // Allocating the result fails on an absurd size before any table of that length is built.
  call.temporary(x.type(), call.output_shape(0));
  const Sampling sampling(call.node());
  call.set_output(0, resample(call, sampling, resized_axes(call, sampling.crops()), x));
}

}  // namespace

Operators resize_operators() {
  return {{"Resize", resize_shape, resize_kernel}, {"Upsample", resize_shape, resize_kernel}};
}

}  // namespace onnxhone
