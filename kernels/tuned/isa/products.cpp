#include "kernels/tuned/products.h"

namespace onnxhone::tuned {

template <class T>
ProductLoops<T> product_loops() {
  return {};
}

template ProductLoops<float> product_loops();
template ProductLoops<double> product_loops();

}  // namespace onnxhone::tuned
