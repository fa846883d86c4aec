// What is known of a value before the graph runs.
#pragma once

#include <memory>
#include <optional>

#include "ir/datum.h"
#include "ir/dim.h"

namespace onnxhone {

struct Type {
  enum class Kind : uint8_t { unknown, tensor, sequence, optional, map };

  Kind kind = Kind::unknown;
  // Of a tensor's elements or a map's keys. Undefined if unknown.
  ElementType element = ElementType::undefined;
  // Of a tensor. Nothing if even the rank is unknown.
  std::optional<Dims> shape;
  // Of a sequence's items, an optional's content or a map's values.
  std::shared_ptr<const Type> content;

  static Type tensor(ElementType element, std::optional<Dims> shape = std::nullopt);
  static Type sequence(Type item);
  static Type optional(Type content);
  static Type map(ElementType key, Type value);

  // The shape, if all its sizes are constant.
  std::optional<Shape> static_shape() const { return shape ? to_constants(*shape) : std::nullopt; }
};

Type type_of(const Tensor& tensor);
// An optional is given the type of its content, and nothing has an unknown type.
Type type_of(const Datum& datum);

// The content of an optional, and any other type as it is.
Type present_type(const Type& type);
// Whether the type of the innermost elements is known, as a file demands.
bool has_element_type(const Type& type);

// The bytes of such a tensor in a file.
int64_t stored_size(ElementType type, const Shape& shape);

// Whether no datum can have both types.
bool conflict(const Type& a, const Type& b);
// What holds for a datum that has one type or the other, such as the result of an If.
Type common_type(const Type& a, const Type& b);

// `type` with each size replaced, those of its content too.
Type map_sizes(const Type& type, FunctionRef<Dim(const Dim&)> replacement);

// As in float32[batch,3], or sequence<int64[...]> where the rank is unknown.
std::string to_text(const Type& type);

// The most elements of a tensor that are followed through a graph one by one.
inline constexpr int64_t max_symbolic_elements = 64;

struct Fact {
  Type type;
  // The tensor itself, if it is the same in every run.
  Tensor constant;
  // Else the elements of a small integer or bool tensor as size expressions, in row-major order,
  // if any is known. True is 1.
  Dims elements;

  static Fact of(Tensor constant) { return {.type = type_of(constant), .constant = std::move(constant)}; }
};

// The elements of an integer or bool tensor of a static shape, some of them perhaps unknown.
// Nothing for a tensor that is too large, unless `any_size` is set and it is constant.
std::optional<Dims> elements_of(const Fact& fact, bool any_size = false);

}  // namespace onnxhone
