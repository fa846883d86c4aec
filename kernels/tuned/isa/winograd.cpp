// A 3 x 3 convolution as one matrix product for each place in a transformed square:
//   sums[place][square, filter] = inputs[place][square, channel] * weights[place][channel, filter]
// The transforms work on packets of channels, so the image is turned channels-last on the way in, and back on
// the way out.
#include "kernels/tuned/isa/winograd.h"

#include <algorithm>
#include <atomic>

#include "kernels/tuned/isa/gemm.h"
#include "kernels/tuned/isa/gemm_pack.h"
#include "kernels/tuned/isa/winograd_matrices.h"

namespace onnxhone::tuned {
namespace {

// With fewer channels or filters, the transforms cost more than the products save.
constexpr int64_t least_channels = 16;

// The transformed inputs and sums of a band of squares should stay in the cache. But the weights are read
// once for each band, so it has this many squares at least.
constexpr int64_t band_bytes = 512 << 10, least_band_squares = 48;

// to = matrix * from * transposed matrix, for a square of packets.
template <class T, const auto& Matrix, class From, class To>
[[gnu::flatten]] void transform(From from, To to) {
  constexpr int rows = Matrix.size(), columns = Matrix[0].size();
  const auto combination = [](int row, auto term) {
    Packet<T> sum = splat<T>(0);
#pragma GCC unroll 8
    for (int k = 0; k < columns; ++k) {
      if (Matrix[row][k] != 0) sum = multiply_add(term(k), splat<T>(Matrix[row][k]), sum);
    }
    return sum;
  };
  Packet<T> half[rows][columns];
  for (int x = 0; x < columns; ++x) {
    Packet<T> column[columns];
#pragma GCC unroll 8
    for (int y = 0; y < columns; ++y) column[y] = from(y, x);
#pragma GCC unroll 8
    for (int y = 0; y < rows; ++y) half[y][x] = combination(y, [&](int k) { return column[k]; });
  }
  for (int y = 0; y < rows; ++y) {
    Packet<T> row[columns];
#pragma GCC unroll 8
    for (int x = 0; x < columns; ++x) row[x] = half[y][x];
#pragma GCC unroll 8
    for (int x = 0; x < rows; ++x) to(y, x, combination(x, [&](int k) { return row[k]; }));
  }
}

template <class T, int Tile>
class Winograd {
 public:
  Winograd(const Convolution<T>& convolution, Team& team)
      : convolution_(convolution),
        team_(team),
        vertical_(convolution.window[0]),
        horizontal_(convolution.window[1]),
        across_(divide_up(horizontal_.output, Tile)),
        channel_packets_(divide_up(convolution.input_channels, lanes<T>)),
        filter_packets_(divide_up(convolution.output_channels, lanes<T>)) {}

  void transform_weights(T* transformed) const {
    const int64_t channels = convolution_.input_channels;
    team_.parallel_for(filter_packets_, channels * places * 16, [&](int64_t begin, int64_t end) {
      for (int64_t filter = begin * lanes<T>; filter < end * lanes<T>; filter += lanes<T>) {
        const int64_t count = std::min<int64_t>(convolution_.output_channels - filter, lanes<T>);
        T* const column =
            transformed + filter / panel_width<T> * channels * panel_width<T> + filter % panel_width<T>;
        for (int64_t channel = 0; channel < channels; ++channel) {
          const Elements<T> taps = convolution_.weights + (filter * channels + channel) * 9;
          transform<T, weight_matrix>(
              [&](int y, int x) { return gather(taps + (y * 3 + x), channels * 9, count); },
              [&](int y, int x, Packet<T> value) {
                store(column + (y * side + x) * weights_per_place() + channel * panel_width<T>, value);
              });
        }
      }
    });
  }

  bool run() {
    const int64_t down = divide_up(vertical_.output, Tile);
    const int64_t square_bytes = places * (channel_packets_ + filter_packets_) * sizeof(Packet<T>);
    const int64_t squares = std::max(band_bytes * team_.size() / square_bytes, least_band_squares);
    const int64_t band_rows = divide_up(down, divide_up(down, divide_up(squares, across_)));
    // One more line between the places, or they could all fall in one set of the cache.
    input_step_ = band_rows * across_ * channel_packets_ * lanes<T> + cache_line / sizeof(T);
    sum_step_ = band_rows * across_ * filter_packets_ * lanes<T> + cache_line / sizeof(T);
    inputs_ = team_.shared_scratch<T>(places * (input_step_ + sum_step_)).data();
    sums_ = inputs_ + places * input_step_;
    for (int64_t image = 0; image < convolution_.batch && is_finite_; ++image) {
      for (int64_t row = 0; row < down; row += band_rows)
        run_band({image, row * Tile, std::min(band_rows, down - row)});
    }
    return is_finite_;
  }

 private:
  static constexpr int side = Tile + 2, places = side * side;
  static constexpr auto input_matrix = winograd_matrices<Tile>.input;
  static constexpr auto weight_matrix = winograd_matrices<Tile>.weight;
  static constexpr auto output_matrix = winograd_matrices<Tile>.output;

  // Some rows of squares.
  struct Band {
    int64_t image;
    int64_t first_output_row;
    int64_t rows;
  };

  int64_t weights_per_place() const {
    return packed_size<T>(convolution_.input_channels, convolution_.output_channels);
  }

  void run_band(const Band& band) {
    const int64_t squares = band.rows * across_;
    const int64_t transform_cost = squares * places * 16;
    team_.parallel_for(channel_packets_, transform_cost, [&](int64_t begin, int64_t end) {
      for (int64_t packet = begin; packet < end; ++packet) transform_inputs(band, packet * lanes<T>);
    });
    team_.parallel_for(places, squares * convolution_.input_channels * filter_packets_,
                       [&](int64_t begin, int64_t end) {
                         for (int64_t place = begin; place < end; ++place) multiply_at(place, squares);
                       });
    team_.parallel_for(filter_packets_, transform_cost, [&](int64_t begin, int64_t end) {
      for (int64_t packet = begin; packet < end; ++packet) transform_sums(band, packet * lanes<T>);
    });
  }

  // The packet of channels from `channel` on.
  void transform_inputs(const Band& band, int64_t channel) const {
    const int64_t height = band.rows * Tile + 2, width = across_ * Tile + 2;
    const int64_t plane_size = vertical_.input * horizontal_.input;
    const T* const planes =
        convolution_.input + (band.image * convolution_.input_channels + channel) * plane_size;
    const int64_t channels = std::min<int64_t>(convolution_.input_channels - channel, lanes<T>);

    // [height, width, lanes], with the padding written out.
    T* const pixels = team_.scratch<T>(height * width * lanes<T>).data();
    std::fill_n(pixels, height * width * lanes<T>, T{0});
    for (int64_t y = 0; y < height; ++y) {
      const int64_t row = band.first_output_row + y - vertical_.pad_begin;
      if (row < 0 || row >= vertical_.input) continue;
      transpose_in(planes + row * horizontal_.input, plane_size, channels, horizontal_.input,
                   pixels + (y * width + horizontal_.pad_begin) * lanes<T>);
    }

    for (int64_t square = 0; square < band.rows * across_; ++square) {
      const T* const corner = pixels + (square / across_ * width + square % across_) * Tile * lanes<T>;
      T* const target = inputs_ + square * channel_packets_ * lanes<T> + channel;
      transform<T, input_matrix>([=](int y, int x) { return load(corner + (y * width + x) * lanes<T>); },
                                 [target, step = input_step_](int y, int x, Packet<T> value) {
                                   store(target + (y * side + x) * step, value);
                                 });
    }
  }

  void multiply_at(int64_t place, int64_t squares) const {
    const int64_t filters = filter_packets_ * lanes<T>;
    multiply_region<T>({.rows = squares,
                        .columns = filters,
                        .depth = convolution_.input_channels,
                        .a = {inputs_ + place * input_step_, channel_packets_ * lanes<T>},
                        .c = sums_ + place * sum_step_,
                        .c_row_stride = filters,
                        .packed_b = convolution_.transformed_weights + place * weights_per_place()},
                       {0, squares, 0, filters}, team_);
  }

  // The packet of filters from `filter` on.
  void transform_sums(const Band& band, int64_t filter) {
    const int64_t width = across_ * Tile;
    T* const pixels = team_.scratch<T>((band.rows * Tile * width + lanes<T>)*lanes<T>).data();
    Packet<T> zeros = splat<T>(0);  // or NaN, once a value is not finite
    for (int64_t square = 0; square < band.rows * across_; ++square) {
      const T* const source = sums_ + square * filter_packets_ * lanes<T> + filter;
      T* const corner = pixels + (square / across_ * width + square % across_) * Tile * lanes<T>;
      Packet<T> total = splat<T>(0);
      transform<T, output_matrix>(
          [source, step = sum_step_](int y, int x) { return load(source + (y * side + x) * step); },
          [&](int y, int x, Packet<T> value) {
            total += value;
            store(corner + (y * width + x) * lanes<T>, value);
          });
      zeros += total * T{0};
    }
    if (sum_of_lanes(zeros) != 0) is_finite_ = false;

    const int64_t plane_size = vertical_.output * horizontal_.output;
    const int64_t filters = std::min<int64_t>(convolution_.output_channels - filter, lanes<T>);
    const int64_t height = std::min(band.rows * Tile, vertical_.output - band.first_output_row);
    const int64_t offset =
        band.image * convolution_.output_channels * plane_size + band.first_output_row * horizontal_.output;
    T* const planes = convolution_.output + offset + filter * plane_size;
    for (int64_t y = 0; y < height; ++y)
      transpose_out(pixels + y * width * lanes<T>, horizontal_.output, planes + y * horizontal_.output,
                    plane_size, filters);
    apply_epilogue(convolution_.epilogue.from(filter, offset, plane_size), filters,
                   height * horizontal_.output, planes, plane_size);
  }

  // pixels[x, i] = rows[i, x] for x < width, and 0 for the lanes from `count` on.
  static void transpose_in(const T* rows, int64_t stride, int64_t count, int64_t width, T* pixels) {
    for_each_packet<T>(width, [=](auto at) {
      simd::PacketBlock<Packet<T>, lanes<T>> square;
#pragma GCC unroll 16
      for (int i = 0; i < lanes<T>; ++i)
        square.packet[i] = i < count ? at.load(rows + i * stride) : splat<T>(0);
      simd::ptranspose(square);
#pragma GCC unroll 16
      for (int x = 0; x < lanes<T>; ++x) {
        if (at.offset + x < width) store(pixels + (at.offset + x) * lanes<T>, square.packet[x]);
      }
    });
  }

  // The reverse. It reads whole squares of pixels.
  static void transpose_out(const T* pixels, int64_t width, T* rows, int64_t stride, int64_t count) {
    for_each_packet<T>(width, [=](auto at) {
      simd::PacketBlock<Packet<T>, lanes<T>> square;
#pragma GCC unroll 16
      for (int x = 0; x < lanes<T>; ++x) square.packet[x] = load(pixels + (at.offset + x) * lanes<T>);
      simd::ptranspose(square);
#pragma GCC unroll 16
      for (int i = 0; i < lanes<T>; ++i) {
        if (i < count) at.store(rows + i * stride, square.packet[i]);
      }
    });
  }

  const Convolution<T>& convolution_;
  Team& team_;
  const WindowAxis vertical_, horizontal_;
  const int64_t across_;  // squares
  const int64_t channel_packets_, filter_packets_;

  // Of one band: [places, squares, channels] and [places, squares, filters], with these steps between places.
  T* inputs_ = nullptr;
  T* sums_ = nullptr;
  int64_t input_step_ = 0, sum_step_ = 0;
  std::atomic<bool> is_finite_ = true;
};

}  // namespace

// A larger tile saves more multiplications, but has more weights to fetch, which only many squares pay for.
template <class T>
int winograd_tile(const Convolution<T>& convolution) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  const std::span<const WindowAxis> window = convolution.window;
  if (window.size() != 2 || !std::ranges::all_of(window, suits) || convolution.groups != 1) return 0;
  if (std::min(convolution.input_channels, convolution.output_channels) < least_channels) return 0;
  const auto squares = [&](int tile) {
    return divide_up(window[0].output, tile) * divide_up(window[1].output, tile);
  };
  if (std::min(window[0].output, window[1].output) >= 4 && squares(4) >= 12) return 4;
  return std::min(window[0].output, window[1].output) >= 2 && squares(2) >= 9 ? 2 : 0;
}

template <class T>
int64_t transformed_size(const Convolution<T>& convolution) {
  const int64_t side = winograd_tile(convolution) + 2;
  return side * side * packed_size<T>(convolution.input_channels, convolution.output_channels);
}

template <class T>
void transform_weights(const Convolution<T>& convolution, T* transformed, Team& team) {
  if (winograd_tile(convolution) == 4)
    return Winograd<T, 4>(convolution, team).transform_weights(transformed);
  Winograd<T, 2>(convolution, team).transform_weights(transformed);
}

template <class T>
bool convolve_by_winograd(const Convolution<T>& convolution, Team& team) {
  return winograd_tile(convolution) == 4 ? Winograd<T, 4>(convolution, team).run()
                                         : Winograd<T, 2>(convolution, team).run();
}

template int winograd_tile(const Convolution<float>&);
template int winograd_tile(const Convolution<double>&);
template int64_t transformed_size(const Convolution<float>&);
template int64_t transformed_size(const Convolution<double>&);
template void transform_weights(const Convolution<float>&, float*, Team&);
template void transform_weights(const Convolution<double>&, double*, Team&);
template bool convolve_by_winograd(const Convolution<float>&, Team&);
template bool convolve_by_winograd(const Convolution<double>&, Team&);

}  // namespace onnxhone::tuned
