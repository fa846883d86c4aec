// Where the specification is unclear, automatic pads are never negative and ceil_mode also applies to VALID.
// A window that does not fit the padded input even once is an error, since runtimes disagree on its result.
#include "kernels/linear/window.h"

#include <algorithm>

namespace onnxhone {
namespace {

// Keeps all arithmetic on a window far from overflow.
constexpr int64_t largest_attribute = INT32_MAX, most_taps = 1 << 26;

Ints checked_list(std::string_view name, Ints values, int64_t count, int64_t least) {
  require(std::ssize(values) == count, name, " is ", values, ", but should have ", count, " entries");
  const auto in_range = [&](int64_t value) { return value >= least && value <= largest_attribute; };
  require(std::ranges::all_of(values, in_range), name, " is ", values, ", but each entry should be from ",
          least, " to ", largest_attribute);
  return values;
}

// The least value that is allowed is also the default.
Ints read_list(const Node& node, std::string_view name, int64_t count, int64_t least) {
  const Ints* given = node.find<Ints>(name);
  return given && !given->empty() ? checked_list(name, *given, count, least) : Ints(count, least);
}

Ints read_kernel(const Node& node, std::span<const int64_t> of_weights) {
  const Ints kernel =
      of_weights.empty() ? node.get<Ints>("kernel_shape") : Ints(of_weights.begin(), of_weights.end());
  const Ints* stated = node.find<Ints>("kernel_shape");
  if (stated && !stated->empty()) {
    require(*stated == kernel, "kernel_shape is ", *stated, ", but the weight's is ", kernel);
  }
  require(!kernel.empty(), "kernel_shape is empty");
  return checked_list("the kernel's shape", kernel, std::ssize(kernel), 1);
}

void read_padding(const Node& node, Window& window) {
  window.pads = read_list(node, "pads", 2 * window.rank(), 0);
  const std::string mode = node.get<std::string>("auto_pad", "");
  if (mode.empty() || mode == "NOTSET") return;
  require(mode == "VALID" || mode == "SAME_UPPER" || mode == "SAME_LOWER", "auto_pad is ", quote(mode),
          ", but should be NOTSET, VALID, SAME_UPPER or SAME_LOWER");
  if (mode != "VALID") window.auto_pad = mode == "SAME_UPPER" ? AutoPad::same_upper : AutoPad::same_lower;
  // ONNX forbids both, yet old converters wrote both. onnxruntime's pools then ignore the pads.
  std::ranges::fill(window.pads, 0);
}

Ints read_output_shape(const Node& node, int64_t rank) {
  Ints shape = node.get<Ints>("output_shape", {});
  if (shape.empty()) return shape;
  // Some converters include the batch and the channels.
  if (std::ssize(shape) == rank + 2) shape.erase(shape.begin(), shape.begin() + 2);
  return checked_list("output_shape", std::move(shape), rank, 0);
}

// Without its sizes.
tuned::WindowAxis axis_of(const Window& window, int64_t i) {
  return {.kernel = window.kernel[i],
          .stride = window.strides[i],
          .dilation = window.dilations[i],
          .pad_begin = window.pads[i],
          .pad_end = window.pads[i + window.rank()]};
}

void check_rank(const Window& window, size_t rank) {
  require(window.rank() == rank, "the input has ", rank, " spatial axes, but the kernel has ", window.rank());
}

Dim output_size(const Window& window, int64_t i, const Dim& input) {
  const tuned::WindowAxis axis = axis_of(window, i);
  if (window.auto_pad != AutoPad::none) return ceil_div(input, axis.stride);
  // How far the last window may start beyond the end of the input. In ceil_mode it may overhang the padding,
  // but must start inside the input.
  int64_t last_start = axis.pad_end - axis.dilated_kernel();
  if (window.ceil_mode) last_start = std::min<int64_t>(last_start + axis.stride - 1, -1);
  Dim size = floor_div(input + (axis.pad_begin + last_start), axis.stride) + 1;
  require(!below(size, input == 0 ? 0 : 1), "the window spans ", axis.dilated_kernel(), " elements of axis ",
          i + 2, ", but the padded input has only ", input + (axis.pad_begin + axis.pad_end));
  return size;
}

// The size of a transposed convolution's result before its pads are cut off.
Dim full_size(const Window& window, int64_t i, const Dim& input) {
  return (input - 1) * window.strides[i] + (axis_of(window, i).dilated_kernel() + window.output_padding[i]);
}

Dim transposed_output_size(const Window& window, int64_t i, const Dim& input) {
  if (!window.output_shape.empty()) return window.output_shape[i];
  const Dim full = full_size(window, i, input);
  if (window.auto_pad != AutoPad::none) return min(full, input * window.strides[i]);
  Dim size = full - (window.pads[i] + window.pads[i + window.rank()]);
  require(!below(size, 0), "the pads of axis ", i + 2, " exceed the ", full, " elements of the result");
  return size;
}

void split_padding(int64_t total, AutoPad auto_pad, tuned::WindowAxis& axis) {
  total = std::max<int64_t>(total, 0);
  axis.pad_begin = auto_pad == AutoPad::same_upper ? total / 2 : total - total / 2;
  axis.pad_end = total - axis.pad_begin;
}

tuned::WindowAxis forward_axis(const Window& window, int64_t i, int64_t input) {
  tuned::WindowAxis axis = axis_of(window, i);
  axis.input = input;
  axis.output = *output_size(window, i, input).constant();
  if (window.auto_pad != AutoPad::none) {
    split_padding((axis.output - 1) * axis.stride + axis.dilated_kernel() - input, window.auto_pad, axis);
  }
  return axis;
}

tuned::WindowAxis transposed_axis(const Window& window, int64_t i, int64_t input) {
  tuned::WindowAxis axis = axis_of(window, i);
  axis.output = input;
  axis.input = *transposed_output_size(window, i, input).constant();
  if (window.auto_pad != AutoPad::none || !window.output_shape.empty()) {
    split_padding(*full_size(window, i, input).constant() - axis.input, window.auto_pad, axis);
  }
  return axis;
}

// Applies per_axis(window, i, input[i]) to each axis.
template <class Size, class PerAxis>
auto map_axes(const Window& window, std::span<const Size> input, PerAxis per_axis) {
  check_rank(window, input.size());
  std::vector<decltype(per_axis(window, 0, input[0]))> results;
  results.reserve(input.size());
  for (int64_t i = 0; i < window.rank(); ++i) results.push_back(per_axis(window, i, input[i]));
  return results;
}

// The tuned loops write out the padding that the windows reach, so it must be in proportion.
WindowAxes with_bounded_padding(WindowAxes axes) {
  double padded = 1;
  double input = 1;
  double output = 1;
  for (const tuned::WindowAxis& axis : axes) {
    const int64_t phase_length = axis.output + (axis.dilated_kernel() - 1) / axis.stride;
    padded *= static_cast<double>(std::min(axis.stride, axis.kernel)) * std::max<int64_t>(phase_length, 1);
    input *= axis.input;
    output *= axis.output;
  }
  if (padded > 0x1p26 + 64 * (input + output)) unsupported("the window is far larger than its input");
  // The loops list the taps, even where there are no channels.
  if (const int64_t taps = volume(axes, &tuned::WindowAxis::kernel); taps > most_taps)
    unsupported("a window of ", taps, " elements is past the limit of ", most_taps);
  return axes;
}

std::optional<Ints> known_kernel(const Node& node) {
  if (const Ints* stated = node.find<Ints>("kernel_shape"); stated && !stated->empty()) return *stated;
  const int weights = node.is(Op::QLinearConv) ? 3 : 1;
  const Dims* shape = node.has_input(weights) ? node.input(weights).shape() : nullptr;
  return shape ? to_constants(spatial_part(*shape)) : std::nullopt;
}

// The input's size along a spatial axis, or one that stands for it if the pads are the same for all.
std::optional<int64_t> deciding_size(const Node& node, const Window& window, int64_t i) {
  const Dims* shape = node.input(0).shape();
  if (shape) check_rank(window, spatial_part(*shape).size());
  if (shape && (*shape)[i + 2].is_constant()) return (*shape)[i + 2].constant();
  const bool any_size = node.is(Op::ConvTranspose)
                            ? window.output_shape.empty()
                            : window.strides[i] == 1 || axis_of(window, i).dilated_kernel() == 1;
  return any_size ? std::optional<int64_t>(1) : std::nullopt;
}

}  // namespace

Window read_window(const Node& node, std::span<const int64_t> kernel) {
  Window window{.kernel = read_kernel(node, kernel), .ceil_mode = node.flag("ceil_mode")};
  window.strides = read_list(node, "strides", window.rank(), 1);
  window.dilations = read_list(node, "dilations", window.rank(), 1);
  window.output_padding = read_list(node, "output_padding", window.rank(), 0);
  window.output_shape = read_output_shape(node, window.rank());
  read_padding(node, window);
  return window;
}

std::optional<Window> explicit_window(const Node& node) {
  const std::optional<Ints> kernel = known_kernel(node);
  if (!kernel) return std::nullopt;
  Window window = read_window(node, *kernel);
  if (window.auto_pad == AutoPad::none && window.output_shape.empty()) return window;

  Window resolved = window;
  resolved.auto_pad = AutoPad::none;
  resolved.ceil_mode = false;
  resolved.output_shape.clear();
  for (int64_t i = 0; i < window.rank(); ++i) {
    const std::optional<int64_t> size = deciding_size(node, window, i);
    if (!size) return std::nullopt;
    const bool transposed = node.is(Op::ConvTranspose);
    const tuned::WindowAxis axis = (transposed ? transposed_axis : forward_axis)(window, i, *size);
    resolved.pads[i] = axis.pad_begin;
    resolved.pads[i + window.rank()] = axis.pad_end;
    if (transposed)
      resolved.output_padding[i] += axis.input - *transposed_output_size(resolved, i, *size).constant();
  }
  return resolved;
}

Dims output_sizes(const Window& window, std::span<const Dim> input) {
  return map_axes(window, input, output_size);
}

Dims transposed_output_sizes(const Window& window, std::span<const Dim> input) {
  return map_axes(window, input, transposed_output_size);
}

Dims image_shape(const Dim& batch, const Dim& channels, Dims spatial) {
  spatial.insert(spatial.begin(), {batch, channels});
  return spatial;
}

WindowAxes window_axes(const Window& window, const Shape& input) {
  return with_bounded_padding(map_axes(window, spatial_part(input), forward_axis));
}

WindowAxes transposed_window_axes(const Window& window, const Shape& input) {
  return with_bounded_padding(map_axes(window, spatial_part(input), transposed_axis));
}

}  // namespace onnxhone
