// The geometry of the sliding window of a convolution or a pool, as a node's attributes give it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/graph.h"
#include "kernels/tuned/window_axis.h"

namespace onnxhone {

enum class AutoPad { none, same_upper, same_lower };

// Each list is complete: one entry per spatial axis, and two in `pads`.
struct Window {
  Ints kernel, strides, dilations;
  // Those at the start of each axis, then those at the end. Zeros unless auto_pad is none.
  Ints pads;
  // VALID is none, with pads of zero.
  AutoPad auto_pad = AutoPad::none;
  bool ceil_mode = false;
  // Of a transposed convolution. `output_shape` is empty unless it is given.
  Ints output_padding, output_shape;

  int64_t rank() const { return std::ssize(kernel); }
};

// Reads and checks the attributes. `kernel` is that of the weights, if the operator has any.
Window read_window(const Node& node, std::span<const int64_t> kernel = {});

// The node's window with explicit pads in place of auto_pad and output_shape, from the facts of its inputs.
// Nothing if that depends on sizes that are not known. A ConvTranspose may get an `output_padding` beyond
// what ONNX allows in an attribute.
std::optional<Window> explicit_window(const Node& node);

// The spatial sizes of the result, from those of the input.
Dims output_sizes(const Window& window, std::span<const Dim> input);
Dims transposed_output_sizes(const Window& window, std::span<const Dim> input);

// What the tuned loops take, for an input of this whole shape.
using WindowAxes = std::vector<tuned::WindowAxis>;
WindowAxes window_axes(const Window& window, const Shape& input);
WindowAxes transposed_window_axes(const Window& window, const Shape& input);

// [batch, channels, spatial...]
Dims image_shape(const Dim& batch, const Dim& channels, Dims spatial);

// What follows the batch and the channels.
template <class Size>
std::span<const Size> spatial_part(const std::vector<Size>& shape) {
  require(shape.size() >= 2, "the shape ", shape, " lacks the axes for the batch and the channels");
  return std::span(shape).subspan(2);
}

}  // namespace onnxhone
