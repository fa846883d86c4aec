// The mask of an Attention that stands for a Softmax.
//
// The two agree on a row that sees a key, but not on one that hides them all. Softmax gives NaN if the row is
// all -infinity, and equal weights if it is all the lowest float, which absorbs any score. Attention gives
// NaN or zeros for the first, depending on the release of ONNX, and onnxruntime gives zeros for both. So the
// masks made here have no row of either kind.
//
// A Where on the scores becomes a sum, as the operator has nothing else. That takes scores to be finite: a
// NaN that the Where would have dropped comes through.
#pragma once

#include "optimizer/rules/attention/scores.h"
#include "optimizer/rules/attention/shaping.h"

namespace onnxhone {

struct Mask {
  // Null if there is nothing to add. Its last two axes are those of the scores, as runtimes demand.
  const Value* bias = nullptr;
  bool is_causal = false;
  // Null, or the factor of each row of the result: 0 or 1.
  const Value* row_factors = nullptr;
};

// For scores of this shape. With `zeroes_nan`, the weights are 0 where Softmax gives NaN. Fails if no mask
// has the effect of the maskings.
Mask make_mask(Patch& patch, const Shaper& shaper, const Scores& scores, const Dims& shape, bool zeroes_nan);

}  // namespace onnxhone
