// Scaled dot-product attention, for every operator that is a form of it.
#pragma once

#include <functional>
#include <optional>

#include "kernels/attention/heads.h"

namespace onnxhone {

// The keys begin, ..., end - 1.
struct KeyRange {
  int64_t begin, end;
};

// The steps from scores to probabilities, numbered as in Attention's qk_matmul_output_mode.
enum class ScoreStage { scaled, capped, biased, normalized };

// softmax(cap(scale * queries * keys') + biases) * values, where cap(x) = softcap * tanh(x / softcap).
// All tensors have one type, float32 or float64. Neighbouring query heads share a head of keys and values.
struct Attention {
  Heads queries, keys, values;
  // 1 / sqrt(size of a head) if there is none.
  std::optional<double> scale;
  // Applied if positive.
  double softcap = 0;
  // Each broadcasts to the scores, [batch, heads, queries, keys].
  std::vector<Tensor> biases;
  // The keys that a query may see: all if there is no function. Neither end may fall as the query rises.
  // The others are mostly not even read, so a NaN among them may or may not reach the result.
  std::function<KeyRange(int64_t item, int64_t query)> visible;
  // Optional, [heads]: the score of one more key, whose value is zero.
  Tensor sinks;
  // If set, it receives the scores after `stage`. Those of keys that are not visible are 0.
  Tensor* record = nullptr;
  ScoreStage stage = ScoreStage::scaled;

  double effective_scale() const;
};

// `result` is [batch, heads, queries, size of a value]. With no keys it is zero.
void attend(const KernelCall& call, const Attention& attention, Heads result);

}  // namespace onnxhone
