// Conversion between numeric element types, as Cast defines it. The source may have any alignment.
#pragma once

#include <vector>

#include "ir/small_float.h"
#include "ir/tensor.h"

namespace onnxhone {

// Fills `target`, which has as many elements. Between equal types, strings included, this is a copy.
// Integers wrap. A float is truncated, then wraps; ONNX leaves the result open where it does not fit.
void convert_into(const Tensor& source, Tensor& target, Rounding rounding = {});

// An aligned tensor of `type`: `source` itself if it is one.
Tensor converted(const Tensor& source, ElementType type);
// With elements of its own.
Tensor copy_of(const Tensor& source);

// The elements of a tensor of any numeric type.
Ints to_ints(const Tensor& tensor);
std::vector<double> to_doubles(const Tensor& tensor);

// The element of a tensor that has exactly one.
int64_t to_int(const Tensor& tensor);
double to_double(const Tensor& tensor);

}  // namespace onnxhone
