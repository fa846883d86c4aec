// What one build of kernels/tuned/isa/ offers: tables of loops on raw memory.
#pragma once

#include <type_traits>

#include "kernels/tuned/products.h"
#include "kernels/tuned/vectors.h"

namespace onnxhone::tuned {

template <class T>
struct Loops {
  ProductLoops<T> products;
  VectorLoops<T> vectors;
};

struct Build {
  Loops<float> float32;
  Loops<double> float64;
  MoveLoops moves;

  template <class T>
  const Loops<T>& loops() const {
    if constexpr (std::is_same_v<T, float>) {
      return float32;
    } else {
      return float64;
    }
  }
};

}  // namespace onnxhone::tuned
