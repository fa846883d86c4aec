// Matrix products, convolutions and pools.
#pragma once

namespace onnxhone::tuned {

template <class T>
struct ProductLoops {};

// Defined in each build, and local to it.
template <class T>
ProductLoops<T> product_loops();

}  // namespace onnxhone::tuned
