// Col2Im: lays the columns of [batch, channels * taps, blocks] back onto images, and adds where they overlap.
#include "kernels/movement/accumulate.h"
#include "kernels/movement/copy.h"
#include "kernels/movement/family.h"
#include "kernels/movement/operands.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

// Tap t of block b lies at b * stride + t * dilation - pad_begin.
struct BlockAxis {
  Dim image, taps, blocks;
  int64_t stride, dilation, pad_begin;
};

Ints attribute_list(const Node& node, std::string_view name, size_t count, int64_t least) {
  const Ints values = node.get<Ints>(name, Ints(count, least));
  require(values.size() == count, "\"", name, "\" must have ", count, " elements, not ", values.size());
  for (const int64_t value : values)
    require(value >= least, "the ", name, " ", values, " must be ", least, " or more");
  return values;
}

template <class Call>
std::vector<BlockAxis> block_axes(const Call& call, size_t rank) {
  const Dims image = listed(call, "image_shape", rank);
  const Dims taps = listed(call, "block_shape", rank);
  const Ints strides = attribute_list(call.node(), "strides", rank, 1);
  const Ints dilations = attribute_list(call.node(), "dilations", rank, 1);
  const Ints pads = attribute_list(call.node(), "pads", 2 * rank, 0);
  check_nonnegative(image, "the image sizes");
  std::vector<BlockAxis> axes;
  for (size_t i = 0; i < rank; ++i) {
    require(!below(taps[i], 1), "the block sizes ", taps, " must be positive");
    const Dim room = image[i] + pads[i] + pads[rank + i] - (taps[i] - 1) * dilations[i];
    require(!below(room, 1), "a block of ", taps, " does not fit an image of ", image);
    axes.push_back(
        {image[i], taps[i], floor_div(room - 1, strides[i]) + 1, strides[i], dilations[i], pads[i]});
  }
  return axes;
}

void col2im_shape(ShapeCall& call) {
  require(call.rank(0) == 3, "the input must have rank 3, not ", call.rank(0));
  const std::optional<Dims> image = call.elements("image_shape");
  if (!image) return;
  const Dims& x = call.shape(0);
  Dims shape{x[0], 0};
  Dim taps = 1;
  Dim blocks = 1;
  for (const BlockAxis& axis : block_axes(call, image->size())) {
    shape.push_back(axis.image);
    taps = taps * axis.taps;
    blocks = blocks * axis.blocks;
  }
  shape[1] = floor_div(x[1], taps);
  require(!differ(shape[1] * taps, x[1]), "columns of ", x[1], " elements do not hold blocks of ", taps);
  require(!differ(blocks, x[2]), "the image has ", blocks, " blocks, but the input has ", x[2]);
  call.set_shape(0, std::move(shape));
}

// The pixel of each element of one channel's [taps..., blocks...]. -1 in the padding.
Ints pixel_positions(const std::vector<BlockAxis>& axes) {
  Shape shape;
  for (const BlockAxis& axis : axes) shape.push_back(*axis.taps.constant());
  for (const BlockAxis& axis : axes) shape.push_back(*axis.blocks.constant());
  Ints positions;
  Ints index(shape.size());
  do {
    int64_t position = 0;
    for (size_t i = 0; i < axes.size() && position >= 0; ++i) {
      const BlockAxis& axis = axes[i];
      const int64_t size = *axis.image.constant();
      const int64_t at = index[axes.size() + i] * axis.stride + index[i] * axis.dilation - axis.pad_begin;
      position = at >= 0 && at < size ? position * size + at : -1;
    }
    positions.push_back(position);
  } while (next_index(index, shape));
  return positions;
}

void col2im_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output(0);
  fill_view(call, Tensor::zeros(y.type(), {}), y, View::whole(y.shape()));
  const Ints positions = pixel_positions(block_axes(call, y.rank() - 2));
  const int64_t planes = y.dim(0) * y.dim(1);
  const int64_t pixels = y.size() / planes;
  const int64_t count = std::ssize(positions);
  call.team().parallel_for(planes, count * byte_size(x.type()), [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      Tensor image = y.part(plane * pixels, {pixels});
      accumulate_blocks(Accumulation::add, x.part(plane * count, {count}), positions, 1, image);
    }
  });
}

}  // namespace

Operators col2im_operators() { return {{"Col2Im", col2im_shape, col2im_kernel}}; }

}  // namespace onnxhone
