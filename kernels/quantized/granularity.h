// Which scale and zero point belong to which element of a quantized tensor.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

// Checks the shapes of inputs 1 and 2, the scale and the zero point, against that of input 0.
void check_granularity(const ShapeCall& call);

class Granularity {
 public:
  // Consecutive elements that either share one parameter or take consecutive ones.
  struct Run {
    int64_t length;
    int64_t first_parameter;
    bool shares_parameter;
  };

  // Per tensor, per axis or blocked, as the node's attributes and the shapes say.
  Granularity(const Node& node, const Shape& data, const Shape& scale);

  Run run_from(int64_t element) const;

 private:
  AxisSplit split_;
  int64_t block_size_ = 0;  // 0 unless blocked
};

}  // namespace onnxhone
