#include "ir/model.h"

namespace onnxhone {

const Function* Model::function_for(const Node& node) const {
  if (node.schema().is_defined()) return nullptr;
  const auto found = std::ranges::find_if(functions, [&](const Function& function) {
    return function.name == node.op_type() && canonical_domain(function.domain) == node.schema().domain &&
           function.overload == node.overload;
  });
  return found == functions.end() ? nullptr : &*found;
}

}  // namespace onnxhone
