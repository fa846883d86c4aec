#include "kernels/containers/contents.h"

namespace onnxhone {

Type items_of(const Type& sequence) {
  const Type type = present_type(sequence);
  if (type.kind == Type::Kind::unknown) return {};
  require(type.kind == Type::Kind::sequence, "expected a sequence, not ", sequence);
  return *type.content;
}

Type tensors_of(const Type& sequence) {
  const Type item = items_of(sequence);
  require(item.kind == Type::Kind::tensor || item.kind == Type::Kind::unknown,
          "expected a sequence of tensors, not ", sequence);
  return Type::tensor(item.element, item.shape);
}

bool may_hold_indices(const Type& type) {
  return !conflict(type, Type::tensor(ElementType::int64)) ||
         !conflict(type, Type::tensor(ElementType::int32));
}

}  // namespace onnxhone
