#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "ir/convert.h"
#include "kernels/custom_operators.h"
#include "python/core/core.h"

namespace onnxhone::python {
namespace {

// A Python function that may be copied and dropped without the GIL.
using SharedFunction = std::shared_ptr<const nb::callable>;
using PackedType = std::pair<int64_t, std::vector<CustomOperator::Size>>;

SharedFunction share(nb::callable function) {
  return {new nb::callable(std::move(function)), [](const nb::callable* held) {
            const nb::gil_scoped_acquire acquire;
            delete held;
          }};
}

// Tensors and strings are packed, and other attributes are what they are.
nb::object attribute_object(const Attribute& attribute) {
  const auto convert = [&]<class T>(const T& content) -> nb::object {
    if constexpr (std::is_same_v<T, Tensor>) {
      return packed_from(content, true);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return nb::bytes(content.data(), content.size());
    } else if constexpr (std::is_same_v<T, Strings>) {
      nb::list items;
      for (const std::string& item : content) items.append(nb::bytes(item.data(), item.size()));
      return items;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Ints> || std::is_same_v<T, Floats>) {
      return nb::cast(content);
    } else {
      unsupported("a custom operator cannot take an attribute of the type of ", quote(attribute.name));
    }
  };
  return std::visit(convert, attribute.content);
}

// What the user's function raises is a fault of the node, as it would be from one of our kernels. Ctrl-C is
// not.
nb::object call_user(const nb::callable& function, const nb::list& inputs, const Attributes& attributes) {
  nb::dict named;
  for (const Attribute& attribute : attributes) named[nb::cast(attribute.name)] = attribute_object(attribute);
  try {
    return function(inputs, named);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    fail(printable(nb::str(error.value()).c_str()));
  }
}

std::vector<Tensor> run_kernel(const nb::callable& kernel, const std::vector<Tensor>& inputs,
                               const Attributes& attributes) {
  const nb::gil_scoped_acquire acquire;
  nb::list packed;
  for (const Tensor& input : inputs) packed.append(input ? packed_from(input, true) : nb::none());
  std::vector<Tensor> results;
  // The kernel may keep its array, and the next node may overwrite its result.
  for (const nb::handle result : call_user(kernel, packed, attributes))
    results.push_back(result.is_none() ? Tensor() : copy_of(datum_from(result).tensor()));
  return results;
}

std::vector<CustomOperator::TensorType> run_rule(const nb::callable& rule,
                                                 const std::vector<CustomOperator::TensorType>& inputs,
                                                 const Attributes& attributes) {
  const nb::gil_scoped_acquire acquire;
  nb::list packed;
  for (const auto& [element, shape] : inputs) packed.append(PackedType(static_cast<int64_t>(element), shape));
  std::vector<CustomOperator::TensorType> results;
  for (auto& [code, shape] : nb::cast<std::vector<PackedType>>(call_user(rule, packed, attributes)))
    results.push_back({element_type_from_code(code), std::move(shape)});
  return results;
}

void register_functions(const std::string& domain, const std::string& name, nb::callable kernel,
                        nb::handle shape_rule, bool is_random) {
  CustomOperator op{.domain = domain, .name = name, .is_random = is_random};
  op.kernel = [held = share(std::move(kernel))](const auto& inputs, const Attributes& attributes) {
    return run_kernel(*held, inputs, attributes);
  };
  if (!shape_rule.is_none()) {
    op.shape_rule = [held = share(nb::cast<nb::callable>(shape_rule))](const auto& inputs,
                                                                       const Attributes& attributes) {
      return run_rule(*held, inputs, attributes);
    };
  }
  register_operator(std::move(op));
}

}  // namespace

void bind_operators(nb::module_& module) {
  module.def("register_operator", register_functions, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg());
  module.def("unregister_operator", unregister_operator);
}

}  // namespace onnxhone::python
