// Finding strings and numbers in a list of keys.
#pragma once

#include "ir/tensor.h"

namespace onnxhone::ml {

struct KeyRules {
  // Whether floats are compared by their bits. Otherwise -0 is 0, and any NaN matches any other.
  bool bitwise = false;
  // Of a repeated key. Otherwise the last counts.
  bool first_counts = false;
};

// Fails unless both are strings, both integers or both floats. An undefined type passes.
void check_key_type(ElementType keys, ElementType queries);

// For each query the position of its key, or the number of keys if it has none. A float is first rounded to
// the type of the keys, so a float64 run finds what a float32 run finds.
Ints find_keys(const Tensor& keys, const Tensor& queries, KeyRules rules = {});

// The positions of the distinct keys, by ascending key. They are strings or integers.
Ints sorted_positions(const Tensor& keys);

}  // namespace onnxhone::ml
