#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/tuned/window_axis.h"

namespace onnxhone::tuned {

// A layout for a copy of one channel, in which a window needs neither bounds checks nor strided loads. The
// padding is written out, and each row is split into phases: its elements by their position modulo the
// stride. What a tap reads for a row of outputs is then contiguous, from output_rows[row] + taps[tap] on.
struct PaddedPlane {
  struct Row {
    int64_t input;
    int64_t padded;
  };
  // Within a row: element input + i * stride goes to padded + i, for i < count.
  struct Phase {
    int64_t input;
    int64_t padded;
    int64_t count;
  };

  explicit PaddedPlane(std::span<const WindowAxis> window);

  int64_t size = 0;
  int64_t input_size = 0;
  int64_t output_size = 0;
  int64_t output_width = 0;
  int64_t stride = 1;

  std::vector<Row> input_rows;  // only those that some window reads
  std::vector<Phase> phases;
  std::vector<int64_t> output_rows;
  std::vector<int64_t> taps;
};

}  // namespace onnxhone::tuned
