#include "kernels/tuned/isa/depthwise.h"

#include "kernels/tuned/isa/epilogue.h"
#include "kernels/tuned/isa/gemm_pack.h"
#include "kernels/tuned/isa/sliding_window.h"

namespace onnxhone::tuned {
namespace {

// The usual epilogue, a bias and a clamp, is done in registers.
template <class T>
void convolve_plane(const SlidingWindow<T>& window, const T* padded, const T* weights,
                    const Epilogue<T>& epilogue, T* output, const T* next_input) {
  const bool is_usual = epilogue.scale == 1 && !epilogue.addend;
  const Epilogue<T> early = is_usual ? epilogue : Epilogue<T>{};
  const auto step = [weights](Packet<T> sum, Packet<T> inputs, size_t tap) {
    return multiply_add(inputs, splat(weights[tap]), sum);
  };
  const auto finish = [early, bias = early.row_bias ? *early.row_bias : -T{0}](Packet<T> sum) {
    return clamped(sum + bias, early);
  };
  window.reduce(padded, 0, output, next_input, step, finish);
  if (!is_usual) apply_epilogue(epilogue, 1, window.plane().output_size, output, 0);
}

}  // namespace

template <class T>
void convolve_depthwise(const Convolution<T>& convolution, Team& team) {
  const SlidingWindow<T> window(convolution.window);
  const PaddedPlane& plane = window.plane();
  const int64_t taps = std::ssize(plane.taps);
  const int64_t filters = convolution.output_channels;
  const int64_t channels = convolution.batch * convolution.groups;
  const T* const limit = convolution.input + channels * plane.input_size;
  team.parallel_for(channels, filters * window.cost(), [&](int64_t begin, int64_t end) {
    T* const padded = team.scratch<T>(window.buffer_size() + taps).data();
    T* const weights = padded + window.buffer_size();
    window.fill_padding(padded, 0);
    for (int64_t channel = begin; channel < end; ++channel) {
      const T* const input = convolution.input + channel * plane.input_size;
      copy_into_plane<T>(plane, input, limit, 0, padded);
      for (int64_t i = channel * filters; i < (channel + 1) * filters; ++i) {
        copy_elements(convolution.weights + i % (convolution.groups * filters) * taps, 1, taps, weights);
        convolve_plane(window, padded, weights, epilogue_from(convolution, i, plane.output_size),
                       convolution.output + i * plane.output_size, input + plane.input_size);
      }
    }
  });
}

template void convolve_depthwise(const Convolution<float>&, Team&);
template void convolve_depthwise(const Convolution<double>&, Team&);

}  // namespace onnxhone::tuned
