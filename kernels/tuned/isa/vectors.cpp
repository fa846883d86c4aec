#include "kernels/tuned/vectors.h"

namespace onnxhone::tuned {

template <class T>
VectorLoops<T> vector_loops() {
  return {};
}

template VectorLoops<float> vector_loops();
template VectorLoops<double> vector_loops();

}  // namespace onnxhone::tuned
