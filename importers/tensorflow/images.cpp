// Operators that change the resolution of an image.
#include <cmath>

#include "importers/lowering/resizing.h"
#include "importers/tensorflow/family.h"

namespace onnxhone::importers::tensorflow {
namespace {

// TensorFlow takes floor((i + shift) * (old / new)), and ONNX divides by new / old. In float32 they can fall
// on different sides of a whole number.
bool picks_as_onnx(Term x, int64_t axis, const Size& size, float shift) {
  if (whole_factor(x, axis, size) > 0 && !x.dim(axis).is_constant()) return true;
  constexpr int64_t longest = 1 << 20;
  const int64_t from = x.dim(axis).constant().value_or(0), to = size.known().value_or(0);
  if (from <= 0 || to <= 0 || to > longest) return false;
  const float step = static_cast<float>(from) / static_cast<float>(to),
              scale = static_cast<float>(to) / static_cast<float>(from);
  for (int64_t i = 0; i < to; ++i) {
    const float centre = static_cast<float>(i) + shift;
    if (std::floor(centre * step) != std::floor(centre / scale)) return false;
  }
  return true;
}

Term pick_nearest(Term x, int64_t axis, Term size, float shift) {
  const auto real = [](Term count) { return cast(count, ElementType::float32); };
  const Term from = real(size_of(x, axis));
  const Term places = emit(Op::Min, {(real(count_to(size)) + shift) * (from / real(size)), from - 1});
  return emit(Op::Gather, {x, cast(places, ElementType::int64)}, {{"axis", axis}});
}

Results resize_image(Call& call) {
  const bool is_nearest = call.layer().op == "ResizeNearestNeighbor";
  const bool aligns = call.flag("align_corners"), is_centred = call.flag("half_pixel_centers");
  require(!aligns || !is_centred, "align_corners and half_pixel_centers exclude each other");
  const Term x = is_nearest ? call.input(0) : cast(call.input(0), ElementType::float32);
  const Term size = as_int64(call.input(1));
  const Term height = slice(size, 0, 0, 1), width = slice(size, 0, 1, 2);
  const float shift = is_centred ? 0.5 : 0;
  if (is_nearest && !aligns && !(picks_as_onnx(x, 1, height, shift) && picks_as_onnx(x, 2, width, shift)))
    return pick_nearest(pick_nearest(x, 1, height, shift), 2, width, shift);
  const Resampling resampling{.mode = is_nearest ? "nearest" : "linear",
                              .coordinates = aligns       ? "align_corners"
                                             : is_centred ? "half_pixel"
                                                          : "asymmetric",
                              .rounding = aligns || is_centred ? "round_prefer_ceil" : "floor"};
  return move_axis(resize(move_axis(x, -1, 1), height, width, resampling), 1, -1);
}

template <Op Rearrangement>
Results by_blocks(Call& call) {
  const int64_t channels = channel_axis(call);
  const Term x = move_axis(call.input(0), channels, 1);
  return move_axis(emit(Rearrangement, {x}, {{"blocksize", call.integer("block_size")}}), 1, channels);
}

// The M axes after the batch are cut into blocks.
Ints block_of(Call& call) {
  Ints block = call.input(1).fixed_ints("block_shape");
  require(!block.empty() && std::ssize(block) < call.input(0).rank() && std::ranges::min(block) > 0,
          "the block_shape ", block, " is not valid");
  return block;
}

Term with_block_sizes(Term x, Sizes sizes, Term original, int64_t block_rank) {
  for (int64_t axis = block_rank + 1; axis < original.rank(); ++axis)
    sizes.emplace_back(size_of(original, axis));
  return reshape(x, sizes);
}

Term with_leading_order(Term x, Ints order) {
  while (std::ssize(order) < x.rank()) order.push_back(std::ssize(order));
  return transpose(x, order);
}

// For Pad, from a pair for each of the M axes.
Term block_pads(Term pairs, Term x, int64_t block_rank) {
  const Term rows = transpose(as_int64(pairs), {1, 0});
  return reshape(pad(rows, {0, 1, 0, x.rank() - 1 - block_rank}), {-1});
}

// [N, H, W, C] -> [N, H / a, a, W / b, b, C] -> [a, b, N, H / a, W / b, C] -> [a * b * N, H / a, W / b, C]
Results space_to_batch(Call& call) {
  const Ints block = block_of(call);
  const int64_t count = std::ssize(block);
  const Term x = emit(Op::Pad, {call.input(0), block_pads(call.input(2), call.input(0), count)});
  Sizes apart{0}, result{-1};
  Ints order(2 * count + 1);
  for (int64_t i = 0; i < count; ++i) {
    result.emplace_back(size_of(x, i + 1) / x.ints({block[i]}));
    apart.insert(apart.end(), {result.back(), block[i]});
    order[i] = 2 * i + 2;
    order[count + 1 + i] = 2 * i + 1;
  }
  return with_block_sizes(with_leading_order(with_block_sizes(x, apart, x, count), order), result, x, count);
}

Results batch_to_space(Call& call) {
  const Ints block = block_of(call);
  const int64_t count = std::ssize(block);
  const Term x = call.input(0), crops = as_int64(call.input(2));
  Sizes apart(block.begin(), block.end()), whole{-1};
  apart.emplace_back(-1);
  Ints order{count};
  std::vector<Stretch> kept;
  for (int64_t i = 0; i < count; ++i) {
    const Term size = size_of(x, i + 1) * x.ints({block[i]}), pair = reshape(slice(crops, 0, i, i + 1), {2});
    apart.emplace_back(size_of(x, i + 1));
    whole.emplace_back(size);
    order.insert(order.end(), {count + 1 + i, i});
    kept.push_back({i + 1, slice(pair, 0, 0, 1), size - slice(pair, 0, 1, 2)});
  }
  return slice(
      with_block_sizes(with_leading_order(with_block_sizes(x, apart, x, count), order), whole, x, count),
      kept);
}

}  // namespace

Converters image_converters() {
  return {{{"ResizeBilinear", "ResizeNearestNeighbor"}, resize_image},
          {{"DepthToSpace"}, by_blocks<Op::DepthToSpace>},
          {{"SpaceToDepth"}, by_blocks<Op::SpaceToDepth>},
          {{"SpaceToBatchND"}, space_to_batch},
          {{"BatchToSpaceND"}, batch_to_space}};
}

}  // namespace onnxhone::importers::tensorflow
