// Operators that a user of the library adds. See docs/custom-operators.md.
//
// They are registered for the whole process, like the built-in ones, because a node must mean the same in
// every model that is cloned, cut or compared.
#pragma once

#include <functional>
#include <variant>

#include "kernels/operator.h"

namespace onnxhone {

struct CustomOperator {
  // A number, or the name of a symbolic size. The empty name is a size that is not known.
  using Size = std::variant<int64_t, std::string>;

  struct TensorType {
    // Undefined for an input that is left out.
    ElementType element = ElementType::undefined;
    std::vector<Size> shape;
  };

  std::string domain, name;
  // An input that is left out is no tensor. The results must not be used elsewhere.
  std::function<std::vector<Tensor>(const std::vector<Tensor>& inputs, const Attributes&)> kernel;
  // Without it, the results have the types that the model declares.
  std::function<std::vector<TensorType>(const std::vector<TensorType>& inputs, const Attributes&)> shape_rule;
  bool is_random = false;
};

// It takes the place of an earlier one of its name. Fails on a name that is built in, or that ONNX defines.
void register_operator(CustomOperator op);
void unregister_operator(const std::string& domain, const std::string& name);

// Whether the optimizer may fold and merge such nodes. It leaves alone the extensions of other runtimes,
// which it can run.
bool is_standard_or_custom(const Schema& schema);

// Null unless one is registered for the schema's name.
const Operator* find_custom_operator(const Schema& schema);

}  // namespace onnxhone
