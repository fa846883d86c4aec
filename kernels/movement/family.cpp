#include "kernels/movement/family.h"

namespace onnxhone {

Operators movement_operators() {
  return joined({
      col2im_operators(),
      gather_operators(),
      pad_operators(),
      repeat_operators(),
      reshape_operators(),
      scatter_operators(),
      select_operators(),
      slice_operators(),
      split_operators(),
      transpose_operators(),
  });
}

}  // namespace onnxhone
