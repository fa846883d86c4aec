// The part of a graph that one layer stands for, and the verdict on its result.
#pragma once

#include "verify/comparison.h"
#include "verify/layers/report.h"
#include "verify/layers/walk.h"

namespace onnxhone {

struct Segment {
  const Value* result;
  // In order.
  std::vector<const Node*> nodes;
  // What they read from outside, other than weights.
  Values boundary;
};

// All that leads to `result`, back to the inputs and to the values for which `stops_at` is true.
Segment segment_behind(const Value& result, FunctionRef<bool(const Value&)> stops_at);

bool is_deterministic(const Model& model, const Segment& segment);

// Keeps the result and the boundary in a walk, from before it begins until the segment has been judged.
void hold(Walk& walk, const Segment& segment);
void release(Walk& walk, const Segment& segment);

// Tells whether another's result for a segment of the model differs from ours by more than its rounding.
class SegmentJudge {
 public:
  // The other's error may be `leeway` times what would count as rounding in a whole model. One layer has too
  // few operations to average out the differences between two sound ways of computing it.
  SegmentJudge(const Model& model, const RunOptions& options, const std::optional<Tolerance>& tolerance,
               double leeway)
      : model_(model), options_(options), tolerance_(tolerance), leeway_(leeway) {}

  // Sets the layer's status, cause, local distance and error ratio. `walk` holds the segment, and both had
  // its boundary as their inputs. Unless it is deterministic, only the type and shape can be checked.
  void judge(const Segment& segment, Walk& walk, const Datum& theirs, Layer& layer, bool deterministic) const;

 private:
  std::vector<Tensor> rerun(const Segment& segment, Walk& walk, int number) const;

  const Model& model_;
  const RunOptions options_;
  const std::optional<Tolerance> tolerance_;
  const double leeway_;
};

}  // namespace onnxhone
