#include "ir/type.h"

#include "ir/convert.h"

namespace onnxhone {
namespace {

Type holding(Type::Kind kind, Type content, ElementType element = ElementType::undefined) {
  return {.kind = kind, .element = element, .content = std::make_shared<const Type>(std::move(content))};
}

Dims constant_elements(const Tensor& tensor) {
  Dims elements = to_dims(to_ints(tensor));
  for (Dim& element : elements) {
    if (tensor.type() == ElementType::uint64 && below(element, 0)) element = Dim::unknown();
  }
  return elements;
}

}  // namespace

Type Type::tensor(ElementType element, std::optional<Dims> shape) {
  return {.kind = Kind::tensor, .element = element, .shape = std::move(shape)};
}

Type Type::sequence(Type item) { return holding(Kind::sequence, std::move(item)); }

Type Type::optional(Type content) { return holding(Kind::optional, std::move(content)); }

Type Type::map(ElementType key, Type value) { return holding(Kind::map, std::move(value), key); }

Type type_of(const Tensor& tensor) { return Type::tensor(tensor.type(), to_dims(tensor.shape())); }

Type type_of(const Datum& datum) {
  if (datum.is_tensor()) return type_of(datum.tensor());
  if (datum.is_map()) return Type::map(datum.map().keys.type(), Type::tensor(datum.map().values.type()));
  if (!datum.is_sequence()) return {};
  const auto& [element, items] = datum.sequence();
  if (items.empty())
    return Type::sequence(element == ElementType::undefined ? Type{} : Type::tensor(element));
  Type item = type_of(items.front());
  for (const Datum& other : items) item = common_type(item, type_of(other));
  return Type::sequence(std::move(item));
}

Type present_type(const Type& type) { return type.kind == Type::Kind::optional ? *type.content : type; }

bool has_element_type(const Type& type) {
  if (type.kind == Type::Kind::tensor) return type.element != ElementType::undefined;
  return type.content && has_element_type(*type.content);
}

int64_t stored_size(ElementType type, const Shape& shape) {
  return ceil_div(checked_multiply(element_count(shape), stored_bits(type)), 8);
}

bool conflict(const Type& a, const Type& b) {
  if (a.kind == Type::Kind::optional || b.kind == Type::Kind::optional)
    return conflict(present_type(a), present_type(b));
  if (a.kind == Type::Kind::unknown || b.kind == Type::Kind::unknown) return false;
  if (a.kind != b.kind) return true;
  if (a.element != b.element && a.element != ElementType::undefined && b.element != ElementType::undefined)
    return true;
  if (a.content) return conflict(*a.content, *b.content);
  if (!a.shape || !b.shape) return false;
  return !std::ranges::equal(*a.shape, *b.shape,
                             [](const Dim& x, const Dim& y) { return x == y || !differ(x, y); });
}

Type common_type(const Type& a, const Type& b) {
  if (a.kind == Type::Kind::optional || b.kind == Type::Kind::optional) {
    return Type::optional(common_type(present_type(a), present_type(b)));
  }
  if (a.kind != b.kind) return {};
  Type common{.kind = a.kind, .element = a.element == b.element ? a.element : ElementType::undefined};
  if (a.content) common.content = std::make_shared<const Type>(common_type(*a.content, *b.content));
  if (a.shape && b.shape && a.shape->size() == b.shape->size()) {
    Dims& shape = common.shape.emplace(*a.shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != (*b.shape)[axis]) shape[axis] = Dim::unknown();
    }
  }
  return common;
}

Type map_sizes(const Type& type, FunctionRef<Dim(const Dim&)> replacement) {
  Type mapped = type;
  if (mapped.content) mapped.content = std::make_shared<const Type>(map_sizes(*type.content, replacement));
  if (mapped.shape) std::ranges::transform(*type.shape, mapped.shape->begin(), replacement);
  return mapped;
}

std::string to_text(const Type& type) {
  switch (type.kind) {
    case Type::Kind::tensor:
      return text_of(type.element, type.shape ? printable(to_text(*type.shape)) : "[...]");
    case Type::Kind::sequence: return text_of("sequence<", *type.content, ">");
    case Type::Kind::optional: return text_of("optional<", *type.content, ">");
    case Type::Kind::map: return text_of("map<", type.element, ", ", *type.content, ">");
    case Type::Kind::unknown: break;
  }
  return "unknown";
}

std::optional<Dims> elements_of(const Fact& fact, bool any_size) {
  if (!fact.elements.empty()) return fact.elements;
  const ElementType type = fact.type.element;
  if (!is_integer(type) && type != ElementType::boolean) return std::nullopt;
  if (fact.constant && (any_size || fact.constant.size() <= max_symbolic_elements))
    return constant_elements(fact.constant);
  const std::optional<Shape> shape = fact.type.static_shape();
  if (!shape || element_count(*shape) > max_symbolic_elements) return std::nullopt;
  return Dims(element_count(*shape), Dim::unknown());
}

}  // namespace onnxhone
