// The matrices of Winograd's minimal filtering (Lavin and Gray, arXiv 1509.09308). With them, `Tile` outputs
// of three taps g over Tile + 2 inputs d are
//   output * ((weight * g) . (input * d))
// They come from evaluating polynomials at Tile + 1 points and at infinity, and interpolating their product.
#pragma once

#include <array>

namespace onnxhone::tuned {

template <int Tile>
struct WinogradMatrices {
  static constexpr int side = Tile + 2;

  std::array<std::array<double, side>, side> input{};
  std::array<std::array<double, 3>, side> weight{};
  std::array<std::array<double, side>, Tile> output{};

  constexpr WinogradMatrices() {
    // 5/8 and 3/2 round less than the usual 1 and 2.
    constexpr std::array<double, 5> points =
        Tile == 2 ? std::array<double, 5>{0, 1, -1} : std::array<double, 5>{0, 0.625, -0.625, 1.5, -1.5};
    constexpr int infinity = side - 1;
    for (int i = 0; i < side; ++i) {
      // The product of x - p over the other points p: its coefficients, and its value at this point.
      input[i][0] = 1;
      double value = 1;
      for (int other = 0; other < infinity; ++other) {
        if (other == i) continue;
        for (int k = infinity; k >= 0; --k)
          input[i][k] = (k > 0 ? input[i][k - 1] : 0) - points[other] * input[i][k];
        if (i < infinity) value *= points[i] - points[other];
      }
      if (i == infinity) break;
      double power = 1;
      for (int k = 0; k < side; ++k, power *= points[i]) {
        if (k < 3) weight[i][k] = power / value;
        if (k < Tile) output[k][i] = power;
      }
    }
    weight[infinity][2] = output[Tile - 1][infinity] = 1;
  }
};

template <int Tile>
inline constexpr WinogradMatrices<Tile> winograd_matrices;

}  // namespace onnxhone::tuned
