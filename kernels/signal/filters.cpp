// The Hann, Hamming and Blackman windows, and MelWeightMatrix.
#include <cmath>
#include <numbers>

#include "kernels/generators/results.h"
#include "kernels/movement/operands.h"
#include "kernels/signal/family.h"

namespace onnxhone {
namespace {

Dim size_parameter(const ShapeCall& call, std::string_view name) {
  Dim size = listed(call, name, 1)[0];
  require(!below(size, 0), name, " is ", size, ", but must not be negative");
  return size;
}

void window_shape(ShapeCall& call) {
  apply_dtype(call, "output_datatype");
  call.set_shape(0, Dims{size_parameter(call, "size")});
}

// a0 - a1 cos(t) + a2 cos(2t), where t makes one turn. By that formula, which ONNX gives, a symmetric window
// of one element is NaN.
void cosine_window(KernelCall& call, double a0, double a1, double a2) {
  Tensor& window = call.output(0);
  const double turn = window.size() - (call.node().flag("periodic") ? 0 : 1);
  const bool truncated = is_integer(window.type());
  generate_into(call, window, [&, i = 0.0]() mutable {
    const double angle = 2 * std::numbers::pi * i++ / turn;
    const double value = a0 - a1 * std::cos(angle) + a2 * std::cos(2 * angle);
    // A peak that falls short of 1 by a rounding error must not become 0.
    return truncated ? static_cast<float>(value) : value;
  });
}

void hann(KernelCall& call) { cosine_window(call, 0.5, 0.5, 0); }
void hamming(KernelCall& call) { cosine_window(call, 25.0 / 46, 21.0 / 46, 0); }
void blackman(KernelCall& call) { cosine_window(call, 0.42, 0.5, 0.08); }

void mel_shape(ShapeCall& call) {
  apply_dtype(call, "output_datatype");
  call.set_shape(
      0, Dims{floor_div(size_parameter(call, "dft_length"), 2) + 1, size_parameter(call, "num_mel_bins")});
}

double to_mel(double hertz) { return 2595 * std::log10(1 + hertz / 700); }
double to_hertz(double mel) { return 700 * (std::pow(10, mel / 2595) - 1); }

// Band i rises from the bin corners[i] to corners[i + 1], and falls to corners[i + 2]. As in ONNX's test
// data, the corners are evenly spaced in mel, and stop one step short of the upper edge.
Ints band_corners(const KernelCall& call, int64_t bins, int64_t bands) {
  const double length = to_double(call.input(1));
  const double rate = to_double(call.input(2));
  const double lower = to_double(call.input(3));
  const double upper = to_double(call.input(4));
  require(rate > 0, "sample_rate is ", rate, ", but must be positive");
  require(lower >= 0 && lower <= upper, "the edges ", lower, " and ", upper, " are no range of frequencies");
  const double step = (to_mel(upper) - to_mel(lower)) / (bands + 2);
  Ints corners;
  for (int64_t i = 0; i < bands + 2; ++i) {
    const double bin = std::floor((length + 1) * to_hertz(to_mel(lower) + i * step) / rate);
    require(bin < bins, "the upper edge ", upper, " lies beyond half the sample rate ", rate);
    corners.push_back(static_cast<int64_t>(bin));
  }
  return corners;
}

void mel_weight_matrix(KernelCall& call) {
  Tensor& matrix = call.output(0);
  const int64_t bands = matrix.dim(1);
  const Ints corners = band_corners(call, matrix.dim(0), bands);
  generate_into(call, matrix, [&, position = int64_t{0}]() mutable {
    const int64_t bin = position / bands;
    const int64_t band = position++ % bands;
    const int64_t peak = corners[band + 1];
    if (bin == peak) return 1.0;
    const int64_t foot = corners[bin < peak ? band : band + 2];
    const bool on_slope = bin < peak ? bin > foot : bin < foot;
    return on_slope ? static_cast<double>(bin - foot) / (peak - foot) : 0.0;
  });
}

}  // namespace

Operators filter_operators() {
  return {
      {"BlackmanWindow", window_shape, blackman},
      {"HammingWindow", window_shape, hamming},
      {"HannWindow", window_shape, hann},
      {"MelWeightMatrix", mel_shape, mel_weight_matrix},
  };
}

}  // namespace onnxhone
