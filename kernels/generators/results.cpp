#include "kernels/generators/results.h"

namespace onnxhone {

void apply_dtype(ShapeCall& call, std::string_view attribute) {
  const int64_t* code = call.node().find<int64_t>(attribute);
  const ElementType type = code ? element_type_from_code(*code) : call.element_type(0);
  if (!code && type == ElementType::undefined) return;
  require(call.node().schema().output(0)->takes(type), "the result cannot be of type ", type,
          " at this opset");
  call.set_element_type(0, type);
}

}  // namespace onnxhone
