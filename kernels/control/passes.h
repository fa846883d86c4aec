#pragma once

namespace onnxhone {

// Inference passes over a Loop's body until its types settle. Each pass repeats all the passes over the loops
// within it, so deep loops get only one.
inline constexpr int most_passes = 6, deepest_with_passes = 4;

}  // namespace onnxhone
