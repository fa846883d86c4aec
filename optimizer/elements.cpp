#include "optimizer/elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "ir/convert.h"

namespace onnxhone {
namespace {

// Each piece is filled up with copies of its first element. With a fixed length, loops are vectorized.
template <class T>
using Piece = std::array<T, 1024>;

template <class T>
bool all_pieces(const Tensor& tensor, FunctionRef<bool(const Piece<T>&, int64_t count)> holds) {
  Piece<T> piece;
  for (int64_t first = 0; first < tensor.size(); first += std::ssize(piece)) {
    const int64_t count = std::min(std::ssize(piece), tensor.size() - first);
    Tensor view(element_type_of<T>(), {count}, piece.data(), nullptr);
    convert_into(tensor.part(first, {count}), view);
    std::fill(piece.begin() + count, piece.end(), piece[0]);
    if (!holds(piece, count)) return false;
  }
  return true;
}

template <class T>
bool all_finite_as(const Tensor& tensor) {
  return all_pieces<T>(tensor, [](const Piece<T>& piece, int64_t) {
    int finite = 0;
    for (const T x : piece) finite += std::abs(x) <= std::numeric_limits<T>::max();
    return finite == std::ssize(piece);
  });
}

}  // namespace

bool all_elements(const Tensor& tensor, FunctionRef<bool(double)> holds) {
  return all_pieces<double>(tensor, [&](const Piece<double>& piece, int64_t count) {
    return std::all_of(piece.begin(), piece.begin() + count, holds);
  });
}

double largest_magnitude(const Tensor& tensor) {
  double largest = 0;
  all_pieces<double>(tensor, [&](const Piece<double>& piece, int64_t) {
    for (const double x : piece) largest = std::max(largest, std::abs(x));
    return true;
  });
  return largest;
}

std::vector<double> largest_magnitudes(const Tensor& tensor, int64_t count, int64_t run) {
  std::vector<double> largest(count);
  int64_t channel = 0, left_in_run = run;
  all_elements(tensor, [&](double x) {
    largest[channel] = std::max(largest[channel], std::abs(x));
    if (--left_in_run == 0) {
      left_in_run = run;
      if (++channel == count) channel = 0;
    }
    return true;
  });
  return largest;
}

bool all_finite(const Tensor& tensor) {
  return tensor.type() == ElementType::float64 ? all_finite_as<double>(tensor) : all_finite_as<float>(tensor);
}

}  // namespace onnxhone
