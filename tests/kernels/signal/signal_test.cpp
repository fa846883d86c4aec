#include <numbers>

#include <doctest/doctest.h>

#include "kernels/signal/fft.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

using Complex = std::complex<double>;

TEST_CASE("the fast transform is the plain sum, at lengths with small and with large factors") {
  for (const int64_t length : {1, 2, 3, 8, 23, 45, 29, 58, 60, 77, 257}) {
    std::vector<Complex> signal;
    for (int64_t j = 0; j < length; ++j) signal.emplace_back(j * j % 7 - 3, j % 5 - 1);
    Fft<double> fft(length);
    fft(signal);  // Must leave nothing behind.
    const std::span<const Complex> spectrum = fft(signal);
    double worst = 0;
    for (int64_t k = 0; k < length; ++k) {
      Complex sum = 0;
      for (int64_t j = 0; j < length; ++j)
        sum += signal[j] * std::polar(1.0, -2 * std::numbers::pi * (j * k % length) / length);
      worst += std::abs(sum - spectrum[k]);
    }
    CAPTURE(length);
    CHECK(worst < 1e-10);
  }
}

TEST_CASE("a long transform of a prime length is quick and precise") {
  constexpr int64_t length = 131071;
  std::vector<Complex> impulse(length);
  impulse[1] = 1;
  Fft<double> fft(length);
  CHECK(std::abs(fft(impulse)[100000] - std::polar(1.0, -2 * std::numbers::pi * 100000 / length)) < 1e-12);
}

TEST_CASE("DFT pads, cuts and inverts") {
  CHECK(evaluate(17, "y = DFT(x, n)", "float[1,2,1] x = {1,2}, int64 n = {4}") ==
        "float32[1,4,2] {3,0,1,-2,-1,0,1,2}");
  CHECK(evaluate_in_float64(20, "y = DFT(x, n)", "float[3,2] x = {1,2,3,5,9,9}, int32 n = {2}") ==
        "float64[2,2] {4,7,-2,-3}");
  CHECK(evaluate(20, "y = DFT<inverse = 1, onesided = 1>(x)", "float[3,2] x = {10,0,-2,2,-2,0}") ==
        "float32[4,1] {1,2,3,4}");
  CHECK(evaluate(20, "s = DFT<onesided = 1>(x) y = DFT<inverse = 1, onesided = 1>(s, n)",
                 "float[3,1] x = {1,5,2}, int64 n = {3}") == "float32[3,1] {1,5,2}");
  CHECK(evaluate(20, "y = DFT(x)", "float[0,1] x = {}") == "float32[0,2] {}");
  CHECK(evaluate(20, "y = DFT(x, n)", "float[0,1] x = {}, int64 n = {1}") == "float32[1,2] {0,0}");
}

TEST_CASE("DFT's shape rule") {
  CHECK(infer(17, "y = DFT<onesided = 1>(x)", "float[N,8,6,1] x") == "float32[N,5,6,2]");
  CHECK(infer(20, "y = DFT<onesided = 1>(x)", "float[N,8,6,1] x") == "float32[N,8,4,2]");
  CHECK(infer(20, "y = DFT(x, , a)", "float[N,8,1] x, int64 a") == "float32[N,8,2]");
  CHECK(infer(20, "y = DFT(x, n, a)", "float[N,8,1] x, int64 n, int64 a") == "float32[?,?,2]");
  CHECK(infer(17, "y = DFT<axis = -1>(x)", "float[N,8,1] x") == error("cannot be transformed"));
  CHECK(infer(20, "y = DFT(x)", "float[8,3] x") == error("1 for real numbers"));
  CHECK(infer(20, "y = DFT<onesided = 1>(x)", "float[8,2] x") == error("takes real numbers"));
  CHECK(infer(20, "y = DFT(x, n)", "float[8,2] x, int64 n = {0}") == error("must be positive"));
}

TEST_CASE("STFT") {
  CHECK(
      evaluate(17, "y = STFT(x, s, w)", "float[2,3] x = {1,2,3,4,5,6}, int64 s = {1}, float[2] w = {1,10}") ==
      "float32[2,2,2,2] {21,0,-19,0,32,0,-28,0,54,0,-46,0,65,0,-55,0}");
  CHECK(evaluate(17, "y = STFT<onesided = 0>(x, s, , n)",
                 "float[1,3,2] x = {1,2,3,4,5,6}, int64 s = {2}, int64 n = {1}") ==
        "float32[1,2,1,2] {1,2,5,6}");
  CHECK(infer(17, "y = STFT(x, s, w)", "float[N,L,1] x, int64 s = {1}, float[8] w") ==
        "float32[N,L - 7,5,2]");
  CHECK(infer(17, "y = STFT(x, s, w)", "float[N,7,1] x, int64 s, float[8] w") == error("does not fit"));
  CHECK(infer(17, "y = STFT(x, s)", "float[N,7,1] x, int64 s = {0}") == error("must be positive"));
  CHECK(infer(17, "y = STFT(x, s, w, n)", "float[N,9,1] x, int64 s, float[8] w, int64 n = {4}") ==
        error("but the window has 8"));
}

TEST_CASE("windows") {
  CHECK(evaluate_in_float64(17, "y = HannWindow(n)", "int32 n = {4}") == "float64[4] {0,0.5,1,0.5}");
  CHECK(evaluate(17, "y = HammingWindow<periodic = 0>(n)", "int64 n = {3}") ==
        "float32[3] {0.0869565,1,0.0869565}");
  CHECK(evaluate(17, "y = BlackmanWindow<output_datatype = 6>(n)", "int64 n = {4}") == "int32[4] {0,0,1,0}");
  CHECK(evaluate(17, "y = HannWindow(n)", "int64 n = {0}") == "float32[0] {}");
  CHECK(infer(17, "y = HannWindow(n)", "int64 n = {-1}") == error("must not be negative"));
  CHECK(infer(17, "y = HannWindow<output_datatype = 8>(n)", "int64 n") == error("cannot be of type"));
}

TEST_CASE("MelWeightMatrix") {
  const auto mel = [](const std::string& upper) {
    return evaluate(
        17, "y = MelWeightMatrix<output_datatype = 11>(m, n, r, lower, upper)",
        "int64 m = {1}, int64 n = {10}, int64 r = {4400}, float lower = {0}, float upper = {" + upper + "}");
  };
  // 1 + f / 700 doubles from corner to corner: 0, 700 and 2100 Hz, in bins of 400 Hz.
  CHECK(mel("4900") == "float64[6,1] {0,1,0.75,0.5,0.25,0}");
  CHECK(mel("1e30") == error("beyond half the sample rate"));
  CHECK(mel("nan") == error("no range of frequencies"));
}

}  // namespace
}  // namespace onnxhone::testing
