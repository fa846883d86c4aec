// Between the public interface and the classes within. Include this after every other header of ours: the
// public one makes names such as Tensor ambiguous in namespace onnxhone.
#pragma once

#include "api/include/onnxhone/onnxhone.h"

namespace onnxhone::v1 {

struct Access {
  static const onnxhone::Tensor& inner(const Tensor& tensor) {
    return *static_cast<const onnxhone::Tensor*>(tensor.content_.get());
  }
  static const onnxhone::Model& inner(const Model& model) {
    return *static_cast<const onnxhone::Model*>(model.content_.get());
  }

  static Tensor outer(const onnxhone::Tensor& tensor);
  static Model outer(onnxhone::Model model);
};

// Runs `action`, and turns its Error into the public one.
template <class Action>
auto publicly(const Action& action) {
  try {
    return action();
  } catch (const onnxhone::Error& error) {
    throw Error(error.what());
  }
}

}  // namespace onnxhone::v1
