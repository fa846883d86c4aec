#include "kernels/custom_operators.h"
// Last, as it says.
#include "api/library/bridge.h"

namespace onnxhone::v1 {
namespace {

using InnerOperator = onnxhone::CustomOperator;

CustomOperator::Attribute outer_attribute(const Attribute& attribute) {
  const auto convert = [&]<class T>(const T& content) -> CustomOperator::Attribute {
    if constexpr (std::is_same_v<T, onnxhone::Tensor>) {
      return Access::outer(content);
    } else if constexpr (std::is_constructible_v<CustomOperator::Attribute, std::in_place_type_t<T>, T>) {
      return content;
    } else {
      unsupported("a custom operator cannot take an attribute of the type of ", quote(attribute.name));
    }
  };
  return std::visit(convert, attribute.content);
}

// What the user's function throws is a fault of the node, as it would be from one of our kernels.
template <class Function, class Inputs>
auto call_user(const Function& function, const Inputs& inputs, const Attributes& attributes) {
  CustomOperator::Attributes outer;
  for (const Attribute& attribute : attributes) outer.emplace(attribute.name, outer_attribute(attribute));
  try {
    return function(inputs, outer);
  } catch (const std::exception& error) {
    fail(printable(error.what()));
  }
}

template <class To, class From>
std::vector<To> retyped(const std::vector<From>& types) {
  std::vector<To> results;
  for (const auto& [element, shape] : types) {
    const onnxhone::ElementType checked = element_type_from_code(static_cast<int64_t>(element));
    results.push_back({static_cast<decltype(To::element)>(checked), shape});
  }
  return results;
}

}  // namespace

void register_operator(CustomOperator op) {
  InnerOperator inner{.domain = op.domain, .name = op.name, .is_random = op.is_random};
  if (op.kernel) {
    inner.kernel = [kernel = std::move(op.kernel)](const auto& inputs, const Attributes& attributes) {
      std::vector<Tensor> given;
      for (const onnxhone::Tensor& input : inputs) given.push_back(Access::outer(input));
      std::vector<onnxhone::Tensor> results;
      for (const Tensor& result : call_user(kernel, given, attributes))
        results.push_back(Access::inner(result));
      return results;
    };
  }
  if (op.shape_rule) {
    inner.shape_rule = [rule = std::move(op.shape_rule)](const auto& inputs, const Attributes& attributes) {
      return retyped<InnerOperator::TensorType>(
          call_user(rule, retyped<CustomOperator::TensorType>(inputs), attributes));
    };
  }
  publicly([&] { onnxhone::register_operator(std::move(inner)); });
}

void unregister_operator(const std::string& domain, const std::string& name) {
  publicly([&] { onnxhone::unregister_operator(domain, name); });
}

}  // namespace onnxhone::v1
