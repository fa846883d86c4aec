// Rotary position embedding.
#pragma once

#include "kernels/attention/heads.h"

namespace onnxhone {

// Turns the first pairs of each vector by angles that depend on its token:
//   (a, b) -> (a cos - b sin, a sin + b cos)
struct Rotation {
  // [positions, pairs]
  Tensor cosines, sines;
  // For each token of each item of the batch, its row in those.
  Ints positions;
  // Whether a pair is two neighbours. If not, the first elements of all pairs precede the second ones.
  bool interleaved = false;
};

// first, first + 1, ... for each item of the batch.
Ints consecutive_positions(int64_t batch, int64_t length, int64_t first);

// `x` and `result` have one shape, with room for the pairs. Fails on a position that is out of range.
void rotate(const KernelCall& call, const Rotation& rotation, const Heads& x, Heads result);

}  // namespace onnxhone
