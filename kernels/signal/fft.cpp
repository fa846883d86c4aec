// Stockham's mixed-radix transform, which takes n * p steps for each prime factor p of the length n. Where
// one is large, Bluestein's identity jk = (j² + k² - (k - j)²) / 2 makes the transform a convolution, which
// may be padded to a power of two:
//   spectrum[k] = chirp[k] * sum of (signal[j] * chirp[j]) * conj(chirp[k - j])
//   chirp[j] = exp(-pi i j² / n)
#include "kernels/signal/fft.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>
#include <optional>

#include "ir/error.h"

namespace onnxhone {
namespace {

constexpr int64_t largest_radix = 23;
// The tables do not count against the run's limit on memory.
constexpr int64_t longest_signal = 1 << 26;

std::optional<Ints> radices_of(int64_t length) {
  Ints radices;
  for (; length > 1 && length % 4 == 0; length /= 4) radices.push_back(4);
  for (int64_t radix = 2; radix <= largest_radix; ++radix) {
    for (; length > 1 && length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return length > 1 ? std::nullopt : std::optional(radices);
}

// z * -i
template <class T>
std::complex<T> quarter_turned(std::complex<T> z) {
  return {z.imag(), -z.real()};
}

// exp(-2 pi i k / n). Quarter turns are taken out exactly, so that the angle keeps its precision.
template <class T>
std::complex<T> root_of_unity(int64_t k, int64_t n) {
  std::complex<double> root = std::polar(1.0, -std::numbers::pi / 2 * (4 * k % n) / n);
  for (int64_t turns = 4 * k / n % 4; turns > 0; --turns) root = quarter_turned(root);
  return std::complex<T>(root);
}

// A butterfly is the transform of one radix, from x[0], x[stride], ... to y.
template <class Complex>
void butterfly_of_four(const Complex* x, int64_t stride, Complex* y) {
  const Complex even_sum = x[0] + x[2 * stride];
  const Complex even_difference = x[0] - x[2 * stride];
  const Complex odd_sum = x[stride] + x[3 * stride];
  const Complex odd_difference = quarter_turned(x[stride] - x[3 * stride]);
  y[0] = even_sum + odd_sum;
  y[1] = even_difference + odd_difference;
  y[2] = even_sum - odd_sum;
  y[3] = even_difference - odd_difference;
}

// Elements j and radix - j meet conjugate roots, so their sum takes the cosine and their difference the sine.
template <class Complex>
void odd_butterfly(std::span<const Complex> roots, const Complex* x, int64_t stride, Complex* y) {
  const int64_t radix = std::ssize(roots);
  y[0] = x[0];
  for (int64_t k = 1; 2 * k < radix; ++k) {
    y[0] += x[k * stride] + x[(radix - k) * stride];
    Complex cosines = x[0];
    Complex sines = 0;
    for (int64_t j = 1; 2 * j < radix; ++j) {
      const Complex root = roots[j * k % radix];
      cosines += root.real() * (x[j * stride] + x[(radix - j) * stride]);
      sines += root.imag() * (x[j * stride] - x[(radix - j) * stride]);
    }
    y[k] = cosines - quarter_turned(sines);
    y[radix - k] = cosines + quarter_turned(sines);
  }
}

}  // namespace

template <class T>
Fft<T>::Fft(int64_t length) {
  if (length > longest_signal)
    unsupported("a transform of ", length, " elements is past the limit of ", longest_signal);
  const int64_t size = radices_of(length) ? length : std::bit_ceil<uint64_t>(2 * length - 1);
  radices_ = *radices_of(size);
  for (int64_t k = 0; k < size; ++k) roots_.push_back(root_of_unity<T>(k, size));
  values_.resize(size);
  spare_.resize(size);
  if (size != length) prepare_convolution(length);
}

template <class T>
auto Fft<T>::operator()(std::span<const Complex> signal) -> std::span<const Complex> {
  if (chirp_.empty()) {
    std::ranges::copy(signal, values_.begin());
    transform();
  } else {
    convolve(signal);
  }
  return std::span(values_).first(signal.size());
}

template <class T>
void Fft<T>::prepare_convolution(int64_t length) {
  const int64_t size = std::ssize(values_);
  for (int64_t j = 0; j < length; ++j) {
    chirp_.push_back(root_of_unity<T>(j * j, 2 * length));
    values_[j] = values_[(size - j) % size] = std::conj(chirp_[j]) / static_cast<T>(size);
  }
  transform();
  filter_ = values_;
}

// The inverse transform is the conjugate of that of the conjugate. Its division by the size is in `filter_`.
template <class T>
void Fft<T>::convolve(std::span<const Complex> signal) {
  std::ranges::fill(values_, 0);
  for (size_t j = 0; j < signal.size(); ++j) values_[j] = signal[j] * chirp_[j];
  transform();
  for (size_t k = 0; k < values_.size(); ++k) values_[k] = std::conj(values_[k] * filter_[k]);
  transform();
  for (size_t k = 0; k < signal.size(); ++k) values_[k] = std::conj(values_[k]) * chirp_[k];
}

// `values_` holds `parts` signals, each still to be transformed. This splits each into `radix` shorter ones.
template <class T>
template <class Butterfly>
void Fft<T>::pass(int64_t radix, int64_t parts, const Butterfly& butterfly) {
  const int64_t rest = std::ssize(values_) / (parts * radix);
  std::array<Complex, largest_radix> mixed;
  for (int64_t part = 0; part < parts; ++part) {
    for (int64_t j = 0; j < rest; ++j) {
      butterfly(&values_[part * radix * rest + j], rest, mixed.data());
      for (int64_t k = 0; k < radix; ++k)
        spare_[(k * parts + part) * rest + j] = j * k == 0 ? mixed[k] : mixed[k] * roots_[j * k * parts];
    }
  }
  values_.swap(spare_);
}

template <class T>
void Fft<T>::transform() {
  int64_t parts = 1;
  for (const int64_t radix : radices_) {
    if (radix == 4) {
      pass(4, parts, [](const Complex* x, int64_t stride, Complex* y) { butterfly_of_four(x, stride, y); });
    } else if (radix == 2) {
      pass(2, parts, [](const Complex* x, int64_t stride, Complex* y) {
        y[0] = x[0] + x[stride];
        y[1] = x[0] - x[stride];
      });
    } else {
      std::array<Complex, largest_radix> roots;
      for (int64_t k = 0; k < radix; ++k) roots[k] = roots_[k * roots_.size() / radix];
      pass(radix, parts, [&](const Complex* x, int64_t stride, Complex* y) {
        odd_butterfly<Complex>(std::span(roots).first(radix), x, stride, y);
      });
    }
    parts *= radix;
  }
}

template class Fft<float>;
template class Fft<double>;

}  // namespace onnxhone
