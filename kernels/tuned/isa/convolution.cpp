// For each image and group, output[filter, position] = weights[filter, channel and tap] * patches, where the
// patches are never built whole: each block of them goes straight into the panels of the product.
#include "kernels/tuned/isa/convolution.h"

#include <algorithm>
#include <vector>

#include "kernels/tuned/isa/depthwise.h"
#include "kernels/tuned/isa/gemm.h"
#include "kernels/tuned/isa/gemm_pack.h"
#include "kernels/tuned/isa/sliding_window.h"
#include "kernels/tuned/isa/winograd.h"

namespace onnxhone::tuned {
namespace {

// With one channel and no more filters than this in a group, packing patches costs more than it saves.
constexpr int64_t few_filters = 3;

// The product for one group of one image, `index` counting through both. Its b is the input as it stands.
template <class T>
Product<T> product_of_group(const Convolution<T>& convolution, int64_t index) {
  const int64_t filters = convolution.output_channels;
  const int64_t positions = volume(convolution.window, &WindowAxis::output);
  const int64_t input_size = volume(convolution.window, &WindowAxis::input);
  const int64_t depth = convolution.input_channels * volume(convolution.window, &WindowAxis::kernel);
  return {.rows = filters,
          .columns = positions,
          .depth = depth,
          .a = {convolution.weights + index % convolution.groups * filters * depth, depth},
          .b = {convolution.input + index * convolution.input_channels * input_size, input_size},
          .c = convolution.output + index * filters * positions,
          .c_row_stride = positions,
          .epilogue = epilogue_from(convolution, index * filters, positions)};
}

template <class T>
void convolve_pointwise(const Convolution<T>& convolution, Team& team) {
  for_each_region(product_of_group(convolution, 0), convolution.batch * convolution.groups, team,
                  [&](int64_t index, const Region& region) {
                    multiply_region(product_of_group(convolution, index), region, team);
                  });
}

// From one padded channel to the next, with room for the packets that are read and written at its end.
template <class T>
int64_t channel_step(const PaddedPlane& plane) {
  return plane.size + lanes<T>;
}

// Fills a panel with the patches of `width` positions from `column` on. Each piece of an output row is copied
// in whole packets; what spills over is overwritten by the next piece.
template <class T>
void pack_patches(const PaddedPlane& plane, const T* channels, const Block& block, T* panel) {
  struct Piece {
    int64_t padded;
    int64_t column;
  };
  Piece pieces[panel_width<T>];
  int64_t count = 0;
  for (int64_t j = 0; j < block.width; ++count) {
    const int64_t x = (block.column + j) % plane.output_width;
    pieces[count] = {plane.output_rows[(block.column + j) / plane.output_width] + x, j};
    j += std::min<int64_t>(plane.output_width - x, lanes<T>);
  }

  const std::span<const int64_t> taps = plane.taps;
  const int64_t plane_size = channel_step<T>(plane);
  const int64_t width = block.width;
  const T* channel = channels + block.row / std::ssize(taps) * plane_size;
  size_t tap = block.row % taps.size();
  for (T* const end = panel + block.depth * panel_width<T>; panel != end; panel += panel_width<T>) {
    const T* const from = channel + taps[tap];
    for (int64_t i = 0; i < count; ++i) store(panel + pieces[i].column, load(from + pieces[i].padded));
    // Unused lanes could hold denormals, which are slow.
    if (width % lanes<T> != 0) store(panel + width, splat<T>(0));
    if (++tap == taps.size()) {
      tap = 0;
      channel += plane_size;
    }
  }
}

template <class T>
const T* pad_channels(const PaddedPlane& plane, const T* input, int64_t count, Team& team) {
  const int64_t step = channel_step<T>(plane);
  T* const padded = team.shared_scratch<T>(count * step).data();
  team.parallel_for(count, plane.size * sizeof(T), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      std::fill_n(padded + i * step, step, T{0});
      copy_into_plane<T>(plane, input + i * plane.input_size, input + count * plane.input_size, 0,
                         padded + i * step);
    }
  });
  return padded;
}

template <class T>
void convolve_by_patches(const Convolution<T>& convolution, Team& team) {
  const PaddedPlane plane(convolution.window);
  const int64_t count = convolution.batch * convolution.groups;
  const T* const padded = pad_channels(plane, convolution.input, count * convolution.input_channels, team);
  for_each_region(product_of_group(convolution, 0), count, team, [&](int64_t index, const Region& region) {
    const auto writer = [&](const Block& block, T* panels) {
      for (int64_t j = 0; j < block.width; j += panel_width<T>) {
        pack_patches(plane, padded + index * convolution.input_channels * channel_step<T>(plane),
                     {block.row, block.depth, block.column + j, std::min(block.width - j, panel_width<T>)},
                     panels + j * block.depth);
      }
    };
    multiply_region<T>(product_of_group(convolution, index), region, team, writer);
  });
}

// The transpose of reading patches: adds each tap's row of `patches` to the places that it would have read.
template <class T>
void add_patches(const PaddedPlane& plane, const T* patches, T* padded) {
  const int64_t width = plane.output_width;
  for (const int64_t tap : plane.taps) {
    for (const int64_t row : plane.output_rows) {
      T* const to = padded + row + tap;
      int64_t x = 0;
      for (; x + lanes<T> <= width; x += lanes<T>) store(to + x, load(to + x) + load(patches + x));
      for (; x < width; ++x) to[x] += patches[x];
      patches += width;
    }
  }
}

template <class T>
void copy_out_of_plane(const PaddedPlane& plane, const T* padded, T* channel) {
  for (const PaddedPlane::Row& row : plane.input_rows) {
    for (const PaddedPlane::Phase& phase : plane.phases) {
      const T* const from = padded + row.padded + phase.padded;
      T* const to = channel + row.input + phase.input;
      for (int64_t i = 0; i < phase.count; ++i) to[i * plane.stride] = from[i];
    }
  }
}

// patches[group, filter and tap, position] = transposed weights * input, for one image.
template <class T>
const T* spread_image(const Convolution<T>& convolution, int64_t image, Team& team) {
  const int64_t positions = volume(convolution.window, &WindowAxis::output);
  const int64_t rows = convolution.output_channels * volume(convolution.window, &WindowAxis::kernel);
  const int64_t depth = convolution.input_channels;
  std::vector<BatchOffsets> groups;
  for (int64_t group = 0; group < convolution.groups; ++group) {
    groups.push_back({group * depth * rows, (image * convolution.groups + group) * depth * positions,
                      group * rows * positions});
  }
  T* const patches = team.shared_scratch<T>(convolution.groups * rows * positions).data();
  multiply<T>({.rows = rows,
               .columns = positions,
               .depth = depth,
               .a = {convolution.weights, 1, rows},
               .b = {convolution.input, positions},
               .c = patches,
               .c_row_stride = positions,
               .batch = groups},
              team);
  return patches;
}

}  // namespace

template <class T>
void convolve(const Convolution<T>& convolution, Team& team) {
  if (convolution.batch * convolution.output_channels * volume(convolution.window, &WindowAxis::output) == 0)
    return;
  if (convolution.transformed_weights && convolve_by_winograd(convolution, team)) return;
  if (convolution.input_channels == 1 && convolution.output_channels <= few_filters) {
    convolve_depthwise(convolution, team);
  } else if (std::ranges::all_of(convolution.window, &WindowAxis::is_identity)) {
    convolve_pointwise(convolution, team);
  } else {
    convolve_by_patches(convolution, team);
  }
}

template <class T>
void convolve_transposed(const Convolution<T>& convolution, Team& team) {
  const PaddedPlane plane(convolution.window);
  const int64_t channels = convolution.groups * convolution.output_channels;
  const int64_t patches_size = std::ssize(plane.taps) * plane.output_size;
  for (int64_t image = 0; image < convolution.batch; ++image) {
    const T* const patches = spread_image(convolution, image, team);
    team.parallel_for(channels, (patches_size + plane.input_size) * sizeof(T),
                      [&](int64_t begin, int64_t end) {
                        T* const padded = team.scratch<T>(plane.size).data();
                        for (int64_t channel = begin; channel < end; ++channel) {
                          const int64_t index = image * channels + channel;
                          T* const output = convolution.output + index * plane.input_size;
                          std::fill_n(padded, plane.size, T{0});
                          add_patches(plane, patches + channel * patches_size, padded);
                          std::fill_n(output, plane.input_size, T{0});
                          copy_out_of_plane(plane, padded, output);
                          apply_epilogue(epilogue_from(convolution, index, plane.input_size), 1,
                                         plane.input_size, output, 0);
                        }
                      });
  }
}

template void convolve(const Convolution<float>&, Team&);
template void convolve(const Convolution<double>&, Team&);
template void convolve_transposed(const Convolution<float>&, Team&);
template void convolve_transposed(const Convolution<double>&, Team&);

}  // namespace onnxhone::tuned
