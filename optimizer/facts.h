// What becomes of the facts of a value when it is replaced, or inferred again.
#pragma once

#include "ir/type.h"

namespace onnxhone {

// `better`, with any size that says more taken from `other`. Both describe the same value.
Fact combined(Fact better, const Fact& other);

bool says_the_same(const Fact& a, const Fact& b);

}  // namespace onnxhone
