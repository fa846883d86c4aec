// The entry point of a build. This folder is compiled once per instruction set (cmake/tuned_loops.cmake).
// Nothing in it may run at start-up, when the processor has not been checked yet.
#include "kernels/tuned/build.h"

namespace onnxhone::tuned {

extern "C" const Build* ONNXHONE_BUILD_NAME() {
  static const Build build{
      .float32 = {product_loops<float>(), vector_loops<float>()},
      .float64 = {product_loops<double>(), vector_loops<double>()},
      .moves = move_loops(),
  };
  return &build;
}

}  // namespace onnxhone::tuned
