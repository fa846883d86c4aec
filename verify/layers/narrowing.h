// Finds where, within a layer of several nodes, the candidate goes wrong.
#pragma once

#include "verify/layers/pairing.h"
#include "verify/layers/segment.h"

namespace onnxhone {

// A segment, and the walk that holds it.
struct HeldSegment {
  const Side& side;
  const Segment& segment;
  Walk& walk;
};

// The earliest value within the original's segment that mends the candidate's result when it takes the place
// of one of the candidate's values, with that value. `error` is the relative RMS error that is to be mended.
std::optional<Pair> narrower_pair(const HeldSegment& ours, const HeldSegment& theirs, double error,
                                  const RunOptions& options);

}  // namespace onnxhone
