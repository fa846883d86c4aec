// What RNN, GRU and LSTM do to one sample in one step, between the matrix products. The names are those of
// the specification's equations.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/network/recurrent_activation.h"

namespace onnxhone {

template <class T>
struct Sample {
  const T* projected;  // X W^T and the biases, for each gate
  T* gates;            // H R^T for each gate, and then working memory
  T* hidden;
  T* cell;  // LSTM's C, or GRU's r * H
};

// One direction of a layer.
template <class T>
struct RecurrentCell {
  const tuned::VectorLoops<T>& loops;
  int64_t size;                            // of the hidden state
  const RecurrentActivation* activations;  // f, g, h
  std::optional<T> clip;
  const T* peepholes = nullptr;   // LSTM, optional
  bool input_forget = false;      // LSTM
  const T* reset_bias = nullptr;  // GRU's Rbh, optional, where the reset gate applies to it

  void rnn(const Sample<T>& sample) const { open(0, sample, 0, 1, sample.hidden); }

  // The gates are i, o, f, c.
  void lstm(const Sample<T>& sample) const {
    T* const i = sample.gates;
    T* const o = i + size;
    T* const f = o + size;
    T* const c = f + size;
    T* const cell = sample.cell;
    if (peepholes) {
      peep(sample, 0);
      peep(sample, 2);
    } else {
      open(0, sample, 0, 3, i);
    }
    open(1, sample, 3, 1, c);
    if (input_forget) assign(f, [=](int64_t k) { return 1 - i[k]; });
    assign(cell, [=](int64_t k) { return f[k] * cell[k] + i[k] * c[k]; });
    if (peepholes) peep(sample, 1);
    activations[2].apply(loops, cell, c, size);
    assign(sample.hidden, [=](int64_t k) { return o[k] * c[k]; });
  }

  // The gates are z, r, h. This is the half of a step that comes before (r * H) Rh^T.
  void gru_reset(const Sample<T>& sample) const {
    open(0, sample, 0, 2, sample.gates);
    assign(sample.cell,
           [r = sample.gates + size, hidden = sample.hidden](int64_t k) { return r[k] * hidden[k]; });
  }

  void gru_update(const Sample<T>& sample) const {
    const T* const z = sample.gates;
    T* const h = sample.gates + 2 * size;
    open(1, sample, 2, 1, h);
    assign(sample.hidden,
           [=, hidden = sample.hidden](int64_t k) { return (1 - z[k]) * h[k] + z[k] * hidden[k]; });
  }

  void gru_linear_before_reset(const Sample<T>& sample) const {
    const T* const r = sample.gates + size;
    T* const h = sample.gates + 2 * size;
    open(0, sample, 0, 2, sample.gates);
    if (reset_bias) assign(h, [=, bias = reset_bias](int64_t k) { return h[k] + bias[k]; });
    assign(h, [=](int64_t k) { return r[k] * h[k]; });
    gru_update(sample);
  }

 private:
  template <class Formula>
  void assign(T* target, Formula formula) const {
    const int64_t count = size;
#pragma omp simd
    for (int64_t k = 0; k < count; ++k) target[k] = formula(k);
  }

  // result = activation(clip(gates + projected)), for `count` gates from `first` on.
  void open(int activation, const Sample<T>& sample, int first, int count, T* result) const {
    T* const gates = sample.gates + first * size;
    const int64_t width = count * size;
    loops.binary(tuned::Binary::add,
                 {1, width, {gates, 0, 1}, {sample.projected + first * size, 0, 1}, gates});
    if (clip) loops.unary({tuned::Unary::clip, -*clip, *clip}, gates, gates, width);
    activations[activation].apply(loops, gates, result, width);
  }

  // Opens one of LSTM's gates i, o and f, with a look at the cell.
  void peep(const Sample<T>& sample, int index) const {
    T* const gate = sample.gates + index * size;
    assign(gate, [=, weights = peepholes + index * size, cell = sample.cell](int64_t k) {
      return gate[k] + weights[k] * cell[k];
    });
    open(0, sample, index, 1, gate);
  }
};

}  // namespace onnxhone
