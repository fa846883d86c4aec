#pragma once

#include "ir/tensor.h"

namespace onnxhone::importers::tensorflow {
namespace proto {
class Tensor;
}

// Undefined for a type that we cannot hold.
ElementType element_type_for(int data_type);

// The result may point into the message, which `owner` keeps alive. What a short list of values is filled up
// with is taken from `fill_budget`.
Tensor decode_tensor(const proto::Tensor& message, const Tensor::Owner& owner, int64_t& fill_budget);

}  // namespace onnxhone::importers::tensorflow
