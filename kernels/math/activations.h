#pragma once

#include "ir/element_type.h"

namespace onnxhone {

// Of an ordinary float. Where a Clip leaves out a bound, it is this or its negative.
double largest_finite(ElementType type);

}  // namespace onnxhone
