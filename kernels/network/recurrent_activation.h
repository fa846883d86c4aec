// The activation functions of RNN, GRU and LSTM.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ir/graph.h"
#include "kernels/tuned/vectors.h"

namespace onnxhone {

struct RecurrentActivation {
  enum class Kind {
    relu,
    tanh,
    sigmoid,
    affine,
    leaky_relu,
    thresholded_relu,
    scaled_tanh,
    hard_sigmoid,
    elu,
    softsign,
    softplus
  };

  Kind kind;
  float alpha = 0;
  float beta = 0;

  // `output` may be `input`.
  template <class T>
  void apply(const tuned::VectorLoops<T>& loops, const T* input, T* output, int64_t count) const;
};

// Those of each direction in turn. `defaults` are the names for one direction.
std::vector<RecurrentActivation> recurrent_activations(const Node& node,
                                                       std::span<const std::string_view> defaults,
                                                       int64_t directions);

}  // namespace onnxhone
