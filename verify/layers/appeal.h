// Tells the layers that are wrong from the pairs that are. Two values may differ for a sound reason: a factor
// may have moved past them, or their difference may not matter to what reads them.
#pragma once

#include "verify/layers/pass.h"

namespace onnxhone {

// Judges the pairs, leaves out those that turn out to be no pairs, and adds those that place a fault better.
// If the outputs are known to differ, not all differences can be sound.
std::vector<JudgedPair> judge_with_appeal(const Sides& sides, std::span<const Pair> pairs,
                                          bool outputs_differ);

}  // namespace onnxhone
