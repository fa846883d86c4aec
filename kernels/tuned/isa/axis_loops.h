#pragma once

#include "kernels/tuned/vectors.h"

namespace onnxhone::tuned {

// The table, with only the loops that work along an axis filled in.
template <class T>
VectorLoops<T> axis_loops();

}  // namespace onnxhone::tuned
