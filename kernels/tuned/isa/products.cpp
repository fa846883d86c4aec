#include "kernels/tuned/products.h"

#include "kernels/tuned/isa/convolution.h"
#include "kernels/tuned/isa/gemm.h"
#include "kernels/tuned/isa/pool.h"
#include "kernels/tuned/isa/winograd.h"

namespace onnxhone::tuned {

template <class T>
ProductLoops<T> product_loops() {
  return {
      .multiply = multiply<T>,
      .packed_size = packed_size<T>,
      .pack = pack<T>,
      .convolve = convolve<T>,
      .winograd_tile = winograd_tile<T>,
      .transformed_size = transformed_size<T>,
      .transform_weights = transform_weights<T>,
      .convolve_transposed = convolve_transposed<T>,
      .pool = pool<T>,
      .multiply_add_peak = multiply_add_peak<T>,
  };
}

template ProductLoops<float> product_loops();
template ProductLoops<double> product_loops();

}  // namespace onnxhone::tuned
