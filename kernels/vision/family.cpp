#include "kernels/vision/family.h"

namespace onnxhone {

Operators vision_operators() {
  return joined(
      {affine_grid_operators(), deform_conv_operators(), grid_sample_operators(), region_operators()});
}

}  // namespace onnxhone
