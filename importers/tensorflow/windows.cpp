// Convolutions and pools. ONNX has them only with channels first, so the others get a Transpose on each side.
#include "importers/tensorflow/family.h"

namespace onnxhone::importers::tensorflow {
namespace {

class Window {
 public:
  Window(Call& call, Term x, int64_t spatial_rank) : Window(call, x, spatial_rank, call.ints("strides")) {}

  Window(Call& call, Term x, int64_t spatial_rank, Ints all_strides)
      : channels_(channel_axis(call)), rank_(spatial_rank + 2) {
    x.require_rank(rank_);
    input = move_axis(x, channels_, 1);
    strides = spatial("strides", std::move(all_strides));
    dilations = spatial("dilations", call.ints("dilations", Ints(rank_, 1)));
    padding_ = call.text("padding");
    require(padding_ == "SAME" || padding_ == "VALID" || padding_ == "EXPLICIT", "the padding ",
            quote(padding_), " is not known");
    explicit_ = pads_from_pairs(call.ints("explicit_paddings", Ints{}));
  }

  // From a number for each axis, of which those for the batch and the channels must be 1.
  Ints spatial(std::string_view name, Ints all) const {
    Ints values = without_batch_and_channels(std::move(all), 1, name);
    require(std::ranges::min(values) > 0 && std::ranges::max(values) <= INT32_MAX, "its ", name, " ", values,
            " are not valid");
    return values;
  }

  // The padding of SAME is as much as ceil(size / stride) windows need, with the odd cell at the end. Nothing
  // if that depends on an open size.
  std::optional<Ints> pads(const Ints& kernel) const {
    if (padding_ == "EXPLICIT") return explicit_pads();
    const size_t count = kernel.size();
    Ints pads(2 * count);
    bool is_known = true;
    for (size_t i = 0; i < count && padding_ == "SAME"; ++i) {
      const std::optional<int64_t> size = input.dim(i + 2).constant();
      if (!size && strides[i] > 1 && span(kernel, i) > 2) {
        // Where windows leave gaps, runtimes would crop the input.
        require(span(kernel, i) >= strides[i], "its padding depends on open sizes. Give --input-shape");
        is_known = false;
      }
      // One cell at the end serves a span of 2 at every size.
      const int64_t rest = size.value_or(1) % strides[i];
      const int64_t total = std::max<int64_t>(span(kernel, i) - (rest == 0 ? strides[i] : rest), 0);
      pads[i] = total / 2;
      pads[count + i] = total - total / 2;
    }
    return is_known ? std::optional(pads) : std::nullopt;
  }

  Attributes attributes(const Ints& kernel) const {
    Attributes attributes{{"kernel_shape", kernel}, {"strides", strides}};
    if (std::ranges::max(dilations) > 1) attributes.push_back({"dilations", dilations});
    const std::optional<Ints> known = pads(kernel);
    attributes.push_back(known ? Attribute{"pads", *known} : Attribute{"auto_pad", "SAME_UPPER"});
    return attributes;
  }

  int64_t span(const Ints& kernel, size_t axis) const {
    return checked_add(checked_multiply(kernel[axis] - 1, dilations[axis]), 1);
  }
  bool is_same() const { return padding_ == "SAME"; }
  int64_t first_spatial_axis() const { return channels_ == 1 ? 2 : 1; }
  Term restored(Term result) const { return move_axis(result, 1, channels_); }

  // With channels first.
  Term input;
  Ints strides, dilations;

 private:
  Ints without_batch_and_channels(Ints values, int64_t neutral, std::string_view name) const {
    require(std::ssize(values) == rank_, "its ", name, " must be given for ", rank_, " axes");
    const auto channels = values.begin() + resolve_axis(channels_, rank_);
    if (values[0] != neutral || *channels != neutral)
      unsupported("we cannot translate ", name, " along the batch or the channels: ", values);
    values.erase(channels);
    values.erase(values.begin());
    return values;
  }

  Ints explicit_pads() const {
    const auto middle = explicit_.begin() + std::ssize(explicit_) / 2;
    Ints pads = without_batch_and_channels({explicit_.begin(), middle}, 0, "explicit_paddings");
    const Ints after = without_batch_and_channels({middle, explicit_.end()}, 0, "explicit_paddings");
    pads.insert(pads.end(), after.begin(), after.end());
    return pads;
  }

  int64_t channels_, rank_;
  std::string padding_;
  Ints explicit_;
};

// A filter has its spatial axes first, then the input and output channels.
Ints kernel_of(Term filter, int64_t spatial_rank) {
  filter.require_rank(spatial_rank + 2);
  Ints kernel;
  for (int64_t axis = 0; axis < spatial_rank; ++axis) kernel.push_back(filter.fixed_size(axis));
  return kernel;
}

Term as_weight(Term filter) {
  Ints order = count_up(filter.rank() - 2);
  order.insert(order.begin(), {filter.rank() - 1, filter.rank() - 2});
  return transpose(filter, order);
}

Term convolve(const Window& window, Term filter, int64_t groups) {
  Attributes attributes = window.attributes(kernel_of(filter, std::ssize(window.strides)));
  if (groups != 1) attributes.push_back({"group", groups});
  return window.restored(emit(Op::Conv, {window.input, as_weight(filter)}, std::move(attributes)));
}

template <int SpatialRank>
Results convolution(Call& call) {
  const Window window(call, call.input(0), SpatialRank);
  const Term filter = call.input(1);
  const int64_t each = filter.fixed_size(-2), channels = window.input.dim(1).constant().value_or(each);
  return convolve(window, filter, each > 0 && channels % each == 0 ? channels / each : 1);
}

// [H, W, C, M] is the filter [H, W, 1, C * M] of a convolution with C groups.
Results depthwise_convolution(Call& call) {
  const Window window(call, call.input(0), 2);
  const Term filter = call.input(1);
  return convolve(window, unsqueeze(merge_axes(filter, 2, 3), {2}), filter.fixed_size(2));
}

// The gradient of a convolution. The padding is that of the convolution, whose input had the given sizes.
Results transposed_convolution(Call& call) {
  const Window window(call, call.input(2), 2);
  const Term filter = call.input(1);
  const Ints kernel = kernel_of(filter, 2);
  const Dims sizes = elements_of(call.input(0).value().fact).value_or(Dims());
  require(sizes.size() == 4 || sizes.size() == 2, "its input_sizes must be 2 or 4 numbers");
  Ints pads = window.is_same() ? Ints(4) : window.pads(kernel).value(), extra(2);
  for (size_t i = 0; i < 2; ++i) {
    const Dim& wanted = sizes[i + (sizes.size() == 4 ? window.first_spatial_axis() : 0)];
    const Dim whole = (window.input.dim(i + 2) - 1) * window.strides[i] + window.span(kernel, i);
    const std::optional<int64_t> excess = (whole - wanted).constant();
    require(excess.has_value(), "its padding depends on open sizes. Give --input-shape");
    if (window.is_same()) pads[i] = std::max<int64_t>(*excess, 0) / 2;
    const int64_t after = checked_add(*excess, checked_multiply(pads[i], -1));
    require(after > -window.strides[i], "its input_sizes do not fit its input");
    pads[i + 2] = std::max<int64_t>(after, 0);
    extra[i] = pads[i + 2] - after;
  }
  return window.restored(emit(Op::ConvTranspose, {window.input, as_weight(filter)},
                              {{"kernel_shape", kernel},
                               {"strides", window.strides},
                               {"dilations", window.dilations},
                               {"pads", pads},
                               {"output_padding", extra}}));
}

// Both leave the padding out of an average.
template <Op Pool, int SpatialRank>
Results pool(Call& call) {
  const Window window(call, call.input(0), SpatialRank);
  return window.restored(
      emit(Pool, {window.input}, window.attributes(window.spatial("ksize", call.ints("ksize")))));
}

Results max_pool_by_inputs(Call& call) {
  const Window window(call, call.input(0), 2, call.input(2).fixed_ints("strides"));
  const Ints kernel = window.spatial("ksize", call.input(1).fixed_ints("ksize"));
  return window.restored(emit(Op::MaxPool, {window.input}, window.attributes(kernel)));
}

}  // namespace

Converters window_converters() {
  return {{{"Conv2D"}, convolution<2>, {"use_cudnn_on_gpu"}},
          {{"Conv3D"}, convolution<3>},
          {{"DepthwiseConv2dNative"}, depthwise_convolution},
          {{"Conv2DBackpropInput"}, transposed_convolution, {"use_cudnn_on_gpu"}},
          {{"MaxPool"}, pool<Op::MaxPool, 2>},
          {{"MaxPoolV2"}, max_pool_by_inputs},
          {{"MaxPool3D"}, pool<Op::MaxPool, 3>},
          {{"AvgPool"}, pool<Op::AveragePool, 2>},
          {{"AvgPool3D"}, pool<Op::AveragePool, 3>}};
}

}  // namespace onnxhone::importers::tensorflow
