#pragma once

#include <complex>
#include <span>
#include <vector>

#include "ir/shape.h"

namespace onnxhone {

// The discrete Fourier transform of one length, in O(n log n) for any length. For float and double. Each
// thread needs its own.
template <class T>
class Fft {
 public:
  using Complex = std::complex<T>;

  explicit Fft(int64_t length);

  // spectrum[k] = sum of signal[j] * exp(-2 pi i j k / length). The spectrum lasts until the next call.
  std::span<const Complex> operator()(std::span<const Complex> signal);

 private:
  void prepare_convolution(int64_t length);
  void convolve(std::span<const Complex> signal);
  // Transforms `values_`, with one pass per radix.
  void transform();
  template <class Butterfly>
  void pass(int64_t radix, int64_t parts, const Butterfly& butterfly);

  // Their product is the size of `roots_`, `values_` and `spare_`.
  Ints radices_;
  std::vector<Complex> roots_, values_, spare_;
  // Empty unless the transform is a convolution. `filter_` is the spectrum of the conjugate chirp.
  std::vector<Complex> chirp_, filter_;
};

}  // namespace onnxhone
